//! What search knows of English and of the words that APIs have in common.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use openapi2mcp_contract::words::stem;

/// What a request wants done, or what a tool does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Read,
    Create,
    Update,
    Delete,
    /// Only in requests: a verb that is not in the tables, which most likely changes something.
    Write,
    /// Only in requests: a verb that takes something back, such as `cancel` or `unpin`.
    Undo,
}

const VERBS: [(Action, &str); 4] = [
    (
        Action::Read,
        "get list show fetch retrieve read view see display describe find search look lookup query \
         browse check inspect download tell what which who whose where when how is are does has",
    ),
    (
        Action::Create,
        "create add make new open post insert register write file submit put give record",
    ),
    (
        Action::Update,
        "update edit change modify set patch alter adjust replace rename configure mark turn \
         increase decrease raise lower correct close reopen",
    ),
    (
        Action::Delete,
        "delete remove destroy drop erase clear purge discard wipe kick kill",
    ),
];

/// Words that say nothing of which tool is meant.
const FILLER: &str = "a an the of to in on at for from by with into and or as it its this that \
    these those there their them they be been was were am have had do did i we you us can could \
    would should will want need please some any one so if about given specified specific certain \
    particular existing api";

/// Each group, up to its semicolon, spells one thing in several ways. `_` joins a phrase.
const SPELLINGS: &str = "repo repository; org organization organisation; config configuration; \
    env environment; app application; db database; msg message; info information; dir directory \
    folder; doc document documentation; auth authentication; admin administrator; stat statistic; \
    spec specification; param parameter; var variable; ref reference; pr pull_request; vm \
    virtual_machine; cert certificate; pic picture photo image; id identifier; txn tx transaction; \
    addr address; acct account; perm permission; pkg package; lang language; geo geographic; num \
    number; qty quantity; promo promotion; prefs preference; ns namespace; sync synchronize; exec \
    execute; hook webhook; mail email; 2fa mfa two_factor; sms text_message; dm direct_message; \
    people person; children child; indices indexes index; licence license; colour color; \
    catalogue catalog; favourite favorite; sent send; paid pay; ran run; made make; built build; \
    my me mine myself our authenticated current_user; rerun re_run; site website";

/// Each group holds words that often stand for each other.
const SYNONYMS: &str = "user person member account someone somebody; customer client buyer; \
    employee staff worker; colleague coworker teammate collaborator member; \
    company business organization; group team; comment note reply remark; answer reply; \
    issue ticket bug problem; message text chat email; channel room conversation; file document \
    attachment; content file; setting configuration preference option; label tag; permission \
    access role right; status state health progress; log history activity audit event; statistic \
    metric analytic usage report; count number total many; price cost rate fee; payment charge \
    pay; invoice bill; coupon discount voucher promotion; product item article; order purchase \
    buy; cart basket; stock inventory; refund money_back; balance fund money; event meeting \
    appointment; booking reservation book reserve; location place address region; server machine \
    instance host vm; disk volume storage; backup snapshot back_up; job task run; alert alarm \
    notification; version revision release; limit quota; video movie film; song track music; \
    avatar picture icon logo; url link; category type kind genre; latest newest last recent; \
    similar related recommendation; popular top trending; detail information metadata profile; \
    start begin launch run trigger execute; cancel void revoke; stop cancel abort halt terminate end shut_down; pause suspend; \
    restart reboot; retry rerun again; resume unpause continue; enable activate turn_on; disable \
    deactivate turn_off; send post publish; copy clone duplicate; move transfer hand_over; merge combine; \
    approve accept confirm; reject decline deny dismiss; verify validate check test; search find \
    lookup query; upload import attach; download export; restore recover undelete revert rollback bring_back; follow \
    subscribe watch; unfollow unsubscribe unwatch; block ban; like favorite star save bookmark; assign \
    attach associate link connect; unassign detach disassociate unlink disconnect; invite invitation; share grant permission; \
    complete finish done close resolve; resize scale size grow shrink bigger smaller larger; register registrant enroll join sign_up; \
    give assign grant; compare diff difference; rename name title; \
    subscribe subscription; describe description; react reaction emoji";

/// What APIs call people.
const PEOPLE: &str = "user member person people participant attendee collaborator";

pub(super) fn is_filler(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLER.split(' ').collect());
    WORDS.contains(word)
}

pub(super) fn is_particle(word: &str) -> bool {
    matches!(
        word,
        "up" | "over" | "down" | "on" | "off" | "out" | "back" | "away"
    )
}

/// Whether a word starts the object of a verb, which shows the word before it to be one.
pub(super) fn starts_object(word: &str) -> bool {
    const WORDS: &str = "a an the this these those my our someone somebody";
    WORDS.split(' ').any(|start| start == word)
}

/// Whether a word is common in requests and only now and then means something.
pub(super) fn is_slight(word: &str) -> bool {
    const WORDS: &str = "is are has all new rid take now right much two another other own like someone \
        somebody my our me";
    is_particle(word) || WORDS.split(' ').any(|slight| slight == word)
}

/// The action that a verb or a question word asks for, in its plain or its `-s` form.
pub(super) fn action_of(word: &str) -> Option<Action> {
    static ACTIONS: LazyLock<HashMap<&str, Action>> = LazyLock::new(|| {
        let mut actions = HashMap::default();
        for (action, verbs) in VERBS {
            actions.extend(verbs.split(' ').map(|verb| (verb, action)));
        }
        actions
    });
    let forms = [Some(word), word.strip_suffix('s'), word.strip_suffix("es")];
    forms
        .into_iter()
        .flatten()
        .find_map(|form| ACTIONS.get(form).copied())
}

/// The action of a verb in its `-ing` form. Only before an object is that surely a verb:
/// `listing` and `setting` are also things.
pub(super) fn action_of_gerund(word: &str) -> Option<Action> {
    if !word.ends_with("ing") {
        return None;
    }
    let root = stem(word);
    let (action, _) = VERBS
        .into_iter()
        .find(|(_, verbs)| verbs.split(' ').any(|verb| stem(verb) == root))?;
    Some(action)
}

/// The stems that answer `who`, all equally well.
pub(super) fn people() -> impl Iterator<Item = (&'static str, f32)> {
    static STEMS: LazyLock<Vec<String>> = LazyLock::new(|| PEOPLE.split(' ').map(stem).collect());
    STEMS.iter().map(|stem| (&**stem, 1.0))
}

/// The stems that may stand for this one, each with how nearly it does. A phrase is its stems
/// with nothing between them.
pub(super) fn alternatives(of: &str) -> impl Iterator<Item = (&'static str, f32)> {
    static GROUPS: LazyLock<Vec<(Vec<String>, f32)>> = LazyLock::new(|| {
        let mut groups = Vec::new();
        for (table, nearness) in [(SPELLINGS, 0.95), (SYNONYMS, 0.75)] {
            for group in table.split(';') {
                let phrases = group
                    .split_whitespace()
                    .map(|phrase| phrase.split('_').map(stem).collect());
                groups.push((phrases.collect(), nearness));
            }
        }
        groups
    });
    let groups = GROUPS
        .iter()
        .filter(move |(group, _)| group.iter().any(|word| word == of));
    groups.flat_map(|(group, nearness)| group.iter().map(|word| (&**word, *nearness)))
}

/// Whether one stem is the other with an ending, as `deploy` and `deployment` are.
pub(super) fn are_kin(one: &str, other: &str) -> bool {
    const ENDINGS: [&str; 19] = [
        "", "ion", "ation", "at", "ator", "cation", "ment", "er", "or", "al", "anc", "enc", "ant",
        "iti", "abl", "abiliti", "iv", "ership", "ship",
    ];
    let shared = one
        .bytes()
        .zip(other.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    if shared < 4 {
        return false;
    }
    let is_ending = |rest: Option<&str>| rest.is_some_and(|rest| ENDINGS.contains(&rest));
    (4..=shared).any(|at| is_ending(one.get(at..)) && is_ending(other.get(at..)))
        || (one.contains('y') && are_kin(&one.replace('y', "i"), other))
        || (other.contains('y') && are_kin(one, &other.replace('y', "i")))
}
