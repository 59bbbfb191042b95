//! Decides what an operation does to the API's data, from its method and its words. The entry
//! point is [`effect`].

use openapi2mcp_contract::words::is_plural;
use openapi2mcp_contract::words::packed::WordSet;
use openapi2mcp_contract::{Effect, Method};

use crate::judge::wording::{Wording, any_in, is_in, split, up_to_circumstances};
use crate::spec::model::Operation;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verb {
    Read,
    /// Makes something, which a GET may do just for its reply: "generate a QR code".
    Produce,
    Add,
    Overwrite,
    Delete,
}

#[rustfmt::skip]
static VERBS: [(Verb, WordSet); 5] = [
    (Verb::Read, WordSet::new("get list retrieve fetch fetches read show view return describe download find \
        search searches query queries lookup check count preview validate verify verifies calculate estimate")),
    (Verb::Produce, WordSet::new("generate render convert export build make compute request post upload \
        import copy clone")),
    (Verb::Add, WordSet::new("create add insert append send resend submit start trigger launch launches \
        subscribe register invite approve publish publishes enable activate resume unlock unblock assign bind \
        undelete logout")),
    (Verb::Overwrite, WordSet::new("update edit modify modifies change set save write replace overwrite upsert \
        put patch patches configure rename move reset restore revert rollback regenerate rotate toggle \
        stop restart reboot shutdown pause suspend disable deactivate reject")),
    (Verb::Delete, WordSet::new("delete del remove destroy purge erase wipe truncate clear flush flushes prune \
        discard revoke invalidate terminate kill cancel abort uninstall unregister deregister unsubscribe \
        unpublish unassign unlink unbind detach")),
];

/// Verbs that are as often nouns, as in `rule_set` and `change_feed`.
static NOUNS: WordSet = WordSet::new(
    "set change patch trigger launch invite resume stop start move toggle write put edit",
);

/// Last words that turn a verb before them into a thing to read about: "delete status".
static FACTS: WordSet = WordSet::new(
    "status history log progress result preview list count summary reason option form page feed \
     eligibility stat statistic date time",
);

/// Last words that do so in a path, whose steps are seldom commands: `/delete-requests`.
static RECORDS: WordSet = WordSet::new(
    "state info information detail report record job task request operation event policy policies \
     setting url link point protection marker queue schedule type template",
);

/// Words that show the word before them to be a verb.
static ARTICLES: WordSet = WordSet::new("a an the all one this your my");

/// Words that may stand before a verb.
static ADVERBS: WordSet = WordSet::new(
    "bulk batch mass force permanently partially soft hard do admin api async asynchronously will",
);

pub(super) fn effect(operation: &Operation) -> Effect {
    match &operation.method {
        Method::Put | Method::Patch | Method::Delete => Effect::Destructive,
        Method::Head | Method::Options | Method::Query => Effect::Read,
        Method::Get => of_get(operation),
        Method::Post | Method::Other(_) => of_post(&operation.method, &Wording::of(operation)),
    }
}

/// The method is believed unless the words plainly say otherwise. Of those, a person's count first.
fn of_get(operation: &Operation) -> Effect {
    let wording = Wording::of(operation);
    // An id that only repeats the path says nothing of its own: `getPupilDelete`.
    let id = match &wording.id[..] {
        [get, rest @ ..] if get == "get" && rest.ends_with(wording.last_step()) => &[],
        id @ [get, ..] if get == "get" => id,
        id => without_method(id, "get"),
    };
    let stated = if operation.shares_text {
        // "Update, read or delete an alias" is about the whole path.
        main_verb(id).filter(|verb| *verb == Verb::Read)
    } else if wording.is_translated {
        translated_verb(wording.sentence())
    } else {
        sentence_verb(wording.sentence())
    };
    let verb = stated
        .or_else(|| name_verb(id))
        .or_else(|| step_verb(&operation.path, wording.last_step()));
    match verb {
        None | Some(Verb::Read | Verb::Produce) => Effect::Read,
        Some(Verb::Add) => Effect::Write,
        Some(Verb::Overwrite | Verb::Delete) => Effect::Destructive,
    }
}

/// No word makes a POST a read: only the curation may promise that.
fn of_post(method: &Method, wording: &Wording) -> Effect {
    let method = split(method.as_str());
    let names = [
        without_method(&method, "post"),
        wording.sentence(),
        without_method(&wording.id, "post"),
        wording.last_step(),
    ];
    let verbs: Vec<Verb> = names.into_iter().filter_map(main_verb).collect();
    if verbs.first() == Some(&Verb::Overwrite) || verbs.contains(&Verb::Delete) {
        return Effect::Destructive;
    }
    Effect::Write
}

/// Generated ids open or end with the method: `postPhotosDelete`, `deletePupilUsingGET`.
fn without_method<'a>(id: &'a [String], method: &str) -> &'a [String] {
    match id {
        [rest @ .., using, last] if using == "using" && last == method => rest,
        [first, rest @ ..] if first == method => rest,
        _ => id,
    }
}

fn verb_of(word: &str) -> Option<Verb> {
    let (verb, _) = VERBS.iter().find(|(_, words)| is_in(words, word))?;
    Some(*verb)
}

/// A word that is a verb wherever it stands.
fn plain_verb(word: &str) -> Option<Verb> {
    if is_plural(word) || is_in(&NOUNS, word) {
        return None;
    }
    verb_of(word)
}

fn without_adverbs(words: &[String]) -> &[String] {
    let adverbs = words.iter().take_while(|word| is_in(&ADVERBS, word));
    &words[adverbs.count()..]
}

/// The verb of a write's name: its first word, or else the first that can be nothing else.
fn main_verb(name: &[String]) -> Option<Verb> {
    let words = without_adverbs(name);
    if matches!(words, [collection] if is_plural(collection)) {
        return None;
    }
    let Some(first) = verb_of(words.first()?) else {
        let mut words = up_to_circumstances(words).iter();
        return words.find_map(|word| plain_verb(word));
    };
    // "Create or update" may do either.
    match words {
        [_, or, second, ..] if matches!(&**or, "or" | "and") => match verb_of(second) {
            Some(verb @ (Verb::Overwrite | Verb::Delete)) if first != Verb::Delete => Some(verb),
            _ => Some(first),
        },
        _ if first == Verb::Add && words.windows(2).any(is_or_overwrite) => Some(Verb::Overwrite),
        _ => Some(first),
    }
}

/// The middle of "add a new or update an existing policy".
fn is_or_overwrite(pair: &[String]) -> bool {
    pair[0] == "or" && plain_verb(&pair[1]) == Some(Verb::Overwrite)
}

/// The verb of a GET's summary. "Deletes a job" has one, and "Updates" and "Delete job" leave doubt.
fn sentence_verb(sentence: &[String]) -> Option<Verb> {
    let words = without_adverbs(sentence);
    match words {
        [first, next, ..] if is_in(&ARTICLES, next) && verb_of(first).is_some() => verb_of(first),
        [first, ..] if verb_of(first) == Some(Verb::Read) => Some(Verb::Read),
        [first, rest @ ..] if verb_of(first) == Some(Verb::Delete) && !is_fact(rest) => {
            verb_of(first)
        }
        _ => name_verb(words),
    }
}

/// Other languages put the verb anywhere, and may use it as an adjective: a word for reading wins.
fn translated_verb(sentence: &[String]) -> Option<Verb> {
    let verbs: Vec<Verb> = sentence.iter().filter_map(|word| verb_of(word)).collect();
    if verbs.contains(&Verb::Read) {
        return Some(Verb::Read);
    }
    if is_fact(sentence) {
        return None;
    }
    sentence.iter().find_map(|word| plain_verb(word))
}

/// The verb that opens or ends a GET's name, unless the name is that of something to read.
fn name_verb(name: &[String]) -> Option<Verb> {
    let words = up_to_circumstances(without_adverbs(name));
    let (first, rest) = words.split_first()?;
    let (_, reads) = &VERBS[0];
    if is_in(reads, first) {
        return Some(Verb::Read);
    }
    if is_fact(words) || any_in(reads, words) {
        return None;
    }
    match rest.last() {
        Some(_) if first == "set" => verb_of(first),
        // An "order update" or a "last reset" is a thing.
        Some(last) if plain_verb(first).is_none() => match plain_verb(last)? {
            Verb::Overwrite => None,
            verb => Some(verb),
        },
        _ => plain_verb(first),
    }
}

fn step_verb(path: &str, step: &[String]) -> Option<Verb> {
    // The action of an RPC-style path is always a command.
    if !path.contains('#') && is_in(&RECORDS, step.last()?) {
        return None;
    }
    name_verb(step)
}

fn is_fact(words: &[String]) -> bool {
    let last = up_to_circumstances(words).last();
    last.is_some_and(|last| is_in(&FACTS, last))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row is `METHOD path | id | summary`. The last parts are optional.
    fn assert_all(expected: Effect, rows: &[&str]) {
        for row in rows {
            let part = |at| row.split('|').nth(at).unwrap_or_default().trim();
            let (method, path) = part(0).split_once(' ').unwrap();
            let operation = Operation {
                method: method.into(),
                path: path.to_owned(),
                id: Some(part(1).to_owned()),
                summary: part(2).to_owned(),
                ..Operation::default()
            };
            assert_eq!(effect(&operation), expected, "{row}");
        }
    }

    #[test]
    fn a_get_that_only_mentions_a_change_is_a_read() {
        assert_all(
            Effect::Read,
            &[
                "GET /jobs/{id}/delete-status | getDeleteStatus",
                "GET /trash | | List deleted items",
                "GET /updates | | Updates",
                "GET /updates | | Updates for a parcel",
                "GET /system/update | | Get the pending update",
                "GET /a | | Change log",
                "GET /a | | Update history of a page",
                "GET /rule-set | ruleSet",
                "GET /posts/{id}/edit",
                "GET /stop/{id} | | Bus stop",
                "GET /qr | | Generate a QR code",
                "GET /#Action=DescribeDeleteMarkers | GET_DescribeDeleteMarkers",
                "GET /orders/cancel-reasons",
                "HEAD /pupil/delete",
                "GET /a | | 查询已删除的订单",
                "GET /a | | 삭제 목록",
                "GET /a | | Obtener los pedidos a eliminar",
            ],
        );
    }

    #[test]
    fn what_only_adds_is_a_write() {
        assert_all(
            Effect::Write,
            &[
                "POST /photos | | Add a photo",
                "POST /search | | Search deleted items",
                "POST /rule-set | | Create a rule set",
                "POST /status-update | | Post a status update",
                "POST /a | createDeleteRequest",
                "POST /updates | postUpdates | New entry",
                "GET /sms | sendSms",
                "GET /jobs/{id}/run | | Start a job",
                "GET /pupil/add",
            ],
        );
    }

    #[test]
    fn what_deletes_or_overwrites_is_destructive() {
        assert_all(
            Effect::Destructive,
            &[
                "PUT /a",
                "PATCH /a",
                "PURGE /a",
                "POST /photos/bulk-delete",
                "POST /photos:batchDelete",
                "POST /a | postPhotosDelete",
                "POST /customers/{id} | | Update a customer",
                "POST /a | | Create or replace a file",
                "POST /a | | Add a new or update an existing policy",
                "POST /crl | pki-configure-crl",
                "POST /orders/{id}/cancel | | Send word to the shop",
                "GET /pupil/delete | getPupilDelete",
                "GET /a | removePupilUsingGET",
                "GET /a | | Deletes a job",
                "GET /list/delete | | Delete list",
                "GET /#Action=DeleteQueue | GET_DeleteQueue",
                "GET /#Action=ModifyVolume | GET_ModifyVolume",
                "GET /lamp/setColor",
                "GET /a | | 根据编号删除学生",
                "GET /a | | 生徒を削除する",
                "GET /a | | 학생 정보 수정",
                "GET /a | | Eliminar un alumno",
                "GET /a | | Excluir um aluno",
                "POST /a | | Schüler löschen",
                "POST /a | | Supprimer un élève",
                "POST /a | | Удаление ученика",
            ],
        );
    }
}
