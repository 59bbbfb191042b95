//! The properties of the filter, on replies that are made from arbitrary bytes. libFuzzer chooses
//! the bytes for the targets, and `tests/e2e/properties.rs` draws them from fixed seeds.

mod choices;
mod plant;
mod write;

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use openapi2mcp_runtime::contract::{Contracts, FieldRule, Treatment, sensitive};
use openapi2mcp_runtime::internal;
use serde_json::Value;

use choices::Choices;
use plant::{CREDENTIAL, Planter, Planting, SECRET, TOKEN};
pub use write::Format;

const MARK: &str = "[withheld]";

/// What a mutation inserts, and what the control characters of an arbitrary reply stand for. A
/// fuzzer would take long to spell them.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    CREDENTIAL, TOKEN, "memo", "serial", "password", "name", "value", "columns", "kind: Secret",
    "\t", "\n", "<![CDATA[", "]]>", "\r", "<!--", "-->", "<tr><td>", "</td>", "<script>", "&amp;",
    "data: ", "\n---\n", ": |\n  ", "\n- ", "\\u00", "\\\"", "{\"", "\":", "eyJtZW1vIjoi", "é", "漢",
    "\u{feff}", "\"", "'", "\\", "<", ">", "</", "{", "}", "[", "]", ",", ": ", "&", "=", "%", " #",
];

static CONTRACTS: LazyLock<Contracts> = LazyLock::new(|| {
    Contracts::new("fuzz")
        .rule(FieldRule::name(Treatment::Withhold, "memo"))
        .rule(FieldRule::name(Treatment::Mask, "serial"))
});

/// Checks one property of a reply in this format. The first byte says which.
pub fn check(format: Format, bytes: &[u8]) {
    let mut choices = Choices::new(bytes);
    match choices.below(8) {
        0 => secrets_go_and_the_rest_stays(format, choices),
        1 => secrets_go_from_what_is_cut_off(format, choices),
        2 => rules_hold_in_what_is_broken(format, choices),
        3 => what_is_harmless_comes_back_whole(format, choices),
        4 | 5 => any_reply_is_safe(format.media_type(), &mutated(format, choices)),
        _ => any_reply_is_safe(format.media_type(), &spelt_out(choices.rest())),
    }
}

fn secrets_go_and_the_rest_stays(format: Format, mut choices: Choices<'_>) {
    let mut planter = Planter::new(&mut choices, Planting::Secrets);
    let sent = planter.reply(format);
    let shown = without_secrets(format, &sent);
    for word in planter.harmless {
        assert!(reveals(&shown, &word), "{word} is lost:\n{sent}\n\n{shown}");
    }
}

fn secrets_go_from_what_is_cut_off(format: Format, mut choices: Choices<'_>) {
    let place = choices.place();
    let sent = Planter::new(&mut choices, Planting::Secrets).reply(format);
    without_secrets(format, cut(&sent, place));
}

fn rules_hold_in_what_is_broken(format: Format, mut choices: Choices<'_>) {
    let sent = Planter::new(&mut choices, Planting::Faults).reply(format);
    without_secrets(format, &sent);
}

fn what_is_harmless_comes_back_whole(format: Format, mut choices: Choices<'_>) {
    let place = choices.place();
    let whole = Planter::new(&mut choices, Planting::Nothing).reply(format);
    for sent in [&whole, cut(&whole, place)] {
        assert_eq!(without_secrets(format, sent), sent);
    }
}

/// What holds of any bytes at all, in which no name can be relied on.
fn any_reply_is_safe(media_type: &'static str, sent: &[u8]) {
    let Some((shown, withheld)) = filtered(media_type, sent) else {
        return;
    };
    let text = String::from_utf8_lossy(sent);
    assert!(
        !shown.contains(CREDENTIAL) && !withheld.concat().contains(CREDENTIAL),
        "the credential came back:\n{text}\n\n{shown}"
    );
    if serde_json::from_slice::<Value>(sent).is_ok() && media_type == "application/json" {
        let is_json = serde_json::from_str::<Value>(&shown).is_ok();
        assert!(is_json, "it is JSON no longer:\n{text}\n\n{shown}");
    }
    // Other bytes may be read in another charset. A table that has no rows loses only a name.
    if text.is_ascii() && !text.contains('\0') && shown != text && shown.trim().contains('\n') {
        let tells = !withheld.is_empty() || reveals(&shown, MARK);
        assert!(tells, "it was changed in silence:\n{text}\n\n{shown}");
    }
}

/// Checks the scanner alone: its ranges are sound, and no text hides a token on the next line.
pub fn check_text(bytes: &[u8]) {
    let before = String::from_utf8_lossy(&spelt_out(bytes)).into_owned();
    let (text, mut found) = (format!("{before}\n{TOKEN}\n"), Vec::new());
    sensitive::secrets_in(&text, &mut found);
    for range in &found {
        let is_sound = text.get(range.clone()).is_some_and(|part| !part.is_empty());
        assert!(is_sound, "{range:?} is no part of {text:?}");
    }
    let end = text.len() - SECRET.len();
    let is_found = found.iter().any(|range| range.contains(&end));
    assert!(is_found, "the last token was missed in {text:?}");
    any_reply_is_safe("text/plain", text.as_bytes());
}

fn filtered(media_type: &'static str, sent: &[u8]) -> Option<(String, Vec<String>)> {
    internal::filter(&CONTRACTS, CREDENTIAL, media_type, sent)
}

fn without_secrets(format: Format, sent: &str) -> String {
    let Some((shown, _)) = filtered(format.media_type(), sent.as_bytes()) else {
        assert!(sent.trim().is_empty(), "nothing came back:\n{sent}");
        return sent.to_owned();
    };
    let leaks = reveals(&shown, SECRET);
    assert!(!leaks, "a secret came back:\n{sent}\n\n{shown}");
    shown
}

/// Whether a word is in a text, or in any base64 there. It shares no code with the filter.
fn reveals(text: &str, word: &str) -> bool {
    if text.contains(word) {
        return true;
    }
    let mut text = text.to_owned();
    while text.contains("%25") {
        text = text.replace("%25", "%");
    }
    let text = text.replace("%2B", "+").replace("%2F", "/");
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/');
    for run in runs.filter(|run| run.len() >= 12) {
        for start in 0..4 {
            let padding = "A".repeat(4 - (run.len() - start) % 4);
            let bytes = BASE64_STANDARD_NO_PAD.decode(run[start..].to_owned() + &padding);
            if reveals(&String::from_utf8_lossy(&bytes.unwrap()), word) {
                return true;
            }
        }
    }
    false
}

fn cut(text: &str, place: usize) -> &str {
    &text[..text.floor_char_boundary(place % (text.len() + 1))]
}

fn mutated(format: Format, mut choices: Choices<'_>) -> Vec<u8> {
    let count = 1 + choices.below(4);
    let mutations: Vec<_> = (0..count)
        .map(|_| (choices.below(4), choices.place(), choices.below(256)))
        .collect();
    let reply = Planter::new(&mut choices, Planting::Secrets).reply(format);
    let mut bytes = reply.into_bytes();
    for (kind, place, number) in mutations {
        let start = place % (bytes.len() + 1);
        let span = start..bytes.len().min(start + number % 32);
        let (replaced, with) = match kind {
            0 => (span, Vec::new()),
            1 => (start..start, bytes[span].repeat(1 + number / 32)),
            2 => (start..start, vec![number as u8]),
            _ => (start..start, PIECES[number % PIECES.len()].into()),
        };
        bytes.splice(replaced, with);
    }
    bytes
}

fn spelt_out(bytes: &[u8]) -> Vec<u8> {
    let mut spelt = Vec::new();
    for &byte in bytes {
        match byte {
            ..b' ' => spelt.extend(PIECES[usize::from(byte)].bytes()),
            _ => spelt.push(byte),
        }
    }
    spelt
}
