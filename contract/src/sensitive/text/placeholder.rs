//! What stands under a secret's name but is no secret: [`is_placeholder`] and [`is_remark`].

use crate::naming::MARK;
use crate::words::packed::{Word, WordSet, words};

/// Words for the lack of a value, for its type, or for a setting.
static SETTINGS: WordSet = WordSet::new(
    "null nil none undefined unset empty blank missing unknown redacted hidden masked filtered \
     omitted withheld removed todo tbd true false yes no on off enabled disabled required optional \
     string str text int integer number boolean bool object array bytes any read write inherit \
     include omit auto always never allow deny bearer basic",
);

/// Words by which a value asks to be replaced: `your-api-key`, `TOKEN_GOES_HERE`.
static STAND_INS: WordSet = WordSet::new("your here placeholder redacted");

/// How references to a store of secrets, and to files, begin.
const REFERENCES: [&str; 22] = [
    "arn:",
    "vault:",
    "op://",
    "ref+",
    "env:",
    "env(",
    "env[",
    "file:",
    "ssm:",
    "sm://",
    "secret://",
    "secretref:",
    "secretsmanager:",
    "keyring:",
    "classpath:",
    "os.environ/",
    "@microsoft.keyvault(",
    "!ref ",
    "!sub ",
    "!getatt ",
    "!secret ",
    "!env ",
];

/// Whether the value only shows where a secret would go or where it is kept: `null`, `***`,
/// `${TOKEN}`, `<your key>`, `vault:db/app`, `/run/secrets/db`. A weak password is no placeholder.
pub fn is_placeholder(value: &str) -> bool {
    let value = value.trim();
    is_mask(value)
        || is_template(value)
        || is_setting(value)
        || is_reference(value)
        || is_path(value)
        || is_stand_in(value)
}

/// `***`, `00000000`, `xxxx-xxxx`, or nothing at all.
fn is_mask(value: &str) -> bool {
    value == MARK || value.chars().all(|c| "*.…•●xX0#-_~? ".contains(c))
}

fn is_setting(value: &str) -> bool {
    let word = value.trim_matches(['[', ']', '(', ')', '*']);
    word.bytes().all(|byte| byte.is_ascii_alphabetic()) && SETTINGS.has(Word::new(word))
}

/// A variable or a format mark, which a program fills in later.
fn is_template(value: &str) -> bool {
    match value.as_bytes() {
        [b'$' | b'#' | b'%' | b'@' | b'{', b'{', .., b'}']
        | [b'$', b'(', .., b')']
        | [b'(', b'(', .., b')', b')']
        | [b'{' | b'<', b'%', .., b'%', b'}' | b'>']
        | [b'%', b'(', .., b')', b's' | b'r' | b'd']
        | [b'%', b's' | b'r' | b'd' | b'v' | b'q' | b'@']
        | [b'$', b'0'..=b'9' | b'@'] => true,
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'%', .., b'%'] => value[1..value.len() - 1]
            .split([' ', '!', ':'])
            .all(|part| part.len() <= 2 || is_identifier(part)),
        // A variable, or a YAML alias.
        [b'$' | b'*', ..] => is_identifier(&value[1..]),
        _ => false,
    }
}

/// Whether this reads as a name that a person chose: `DB_PASSWORD`, `s3.accessKey`, but not `x8Kq2`.
pub(super) fn is_identifier(value: &str) -> bool {
    let (mut letters, mut breaks, mut before) = (0, 0, b'_');
    for byte in value.bytes() {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' => {
                letters += 1;
                breaks += 2 * usize::from(before.is_ascii_digit());
                breaks += usize::from(before.is_ascii_lowercase() && byte.is_ascii_uppercase());
            }
            b'0'..=b'9' => breaks += usize::from(before.is_ascii_digit()),
            b'_' | b'-' | b'.' => {}
            _ => return false,
        }
        before = byte;
    }
    letters > 0 && breaks * 5 <= letters
}

fn is_reference(value: &str) -> bool {
    let starts_with = |prefix: &&str| {
        let start = value.get(..prefix.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    // Vault's ciphertexts begin like its references.
    REFERENCES.iter().any(starts_with) && !value.starts_with("vault:v1:")
        || value.starts_with("projects/") && value.contains("/secrets/")
}

/// A key in base64 may start with a slash too, so the steps must read as names.
fn is_path(value: &str) -> bool {
    let is_rooted = ["/", "./", "../", "~/", "C:\\"]
        .iter()
        .any(|root| value.starts_with(root));
    let is_key_file = value.rsplit_once('.').is_some_and(|(_, extension)| {
        ["pem", "key", "crt", "p12", "pfx", "jks", "json", "txt"].contains(&extension)
    });
    let mut steps = value.split(['/', '\\']);
    (is_rooted || is_key_file) && steps.all(|step| step.len() <= 3 || is_identifier(step))
}

fn is_stand_in(value: &str) -> bool {
    is_identifier(value) && STAND_INS.has_any(words(value))
}

/// The small words that a sentence has and a passphrase of random words lacks.
pub(super) static SMALL_WORDS: WordSet = WordSet::new(
    "is are was were be been must should can cannot may will has have does do not no the a an this \
     that your you it please too to and or of for in with if by from at as on when required optional \
     invalid missing expired incorrect wrong empty unknown revoked expected provided given enter \
     used use new confirm forgot reset change \
     el la los las de del es su una un debe o os da do sua uma deve der die das ist ein eine ihr \
     muss nicht le les du est votre une doit",
);

/// A short phrase with one of these describes a secret: "API key", "user password".
static SUBJECTS: WordSet = WordSet::new("password token key secret");

/// Whether the value is a sentence or a phrase of prose, such as "must not be empty".
pub fn is_remark(value: &str) -> bool {
    let mut count = 0;
    let mut has_small_word = false;
    for word in value.split_whitespace() {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_number = word.len() <= 4 && word.bytes().all(|byte| byte.is_ascii_digit());
        let is_plain = word.split(['\'', '/']).all(|part| {
            is_identifier(part) && !part.contains(|c: char| c.is_ascii_digit())
                || !part.is_ascii() && !part.contains(|c: char| c.is_ascii_alphanumeric())
                || !part.is_ascii() && part.chars().all(char::is_alphabetic)
        });
        if !is_number && !is_plain {
            return false;
        }
        count += 1;
        has_small_word |= !word.is_ascii() || SMALL_WORDS.has(Word::new(word));
    }
    if count == 2 || value.starts_with(char::is_uppercase) {
        has_small_word |= SUBJECTS.has_any(words(value));
    }
    // Chinese and Japanese sentences have no spaces.
    let is_unspaced = value.chars().filter(|&c| c >= '\u{3000}').count() >= 4;
    has_small_word && (count >= 2 || is_unspaced)
}
