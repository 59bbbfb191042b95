//! The words that make a name sensitive, and the words that clear it. `RULES` is the main table.
//!
//! A name's last word, its head, says what the value is: `password_policy` is a policy and
//! `db_password` a password. Words are written in lower case, and match their plurals too.

use self::Verdict::{Certain, Harmless, Likely, Possible};
use super::{Class, Finding};
use crate::words::packed::{Word, WordSet};

/// What a name says of its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// Sensitive, unless the description says outright that it is something else.
    Certain(Finding),
    /// Sensitive, unless the description points elsewhere.
    Likely(Finding),
    /// Sensitive only if the description or a marker agrees.
    Possible(Finding),
    /// A fact about something, such as its id or its type, whatever the description mentions.
    Harmless,
    /// No rule knows the head.
    Unknown,
}

/// One row of `RULES`. An empty list sets no condition.
pub(super) struct Rule {
    pub heads: &'static str,
    /// The word before the head. For a name of one word, that is the parent's last word.
    pub after: &'static str,
    /// A word anywhere in the name.
    pub with: &'static str,
    /// A word anywhere in the name or the parent.
    pub within: &'static str,
    pub verdict: Verdict,
}

const fn rule(heads: &'static str, verdict: Verdict) -> Rule {
    Rule {
        heads,
        after: "",
        with: "",
        within: "",
        verdict,
    }
}

impl Rule {
    const fn after(self, after: &'static str) -> Self {
        Self { after, ..self }
    }

    const fn with(self, with: &'static str) -> Self {
        Self { with, ..self }
    }

    const fn within(self, within: &'static str) -> Self {
        Self { within, ..self }
    }
}

pub const fn finding(class: Class, reason: &'static str) -> Finding {
    Finding { class, reason }
}

pub(super) const PASSWORD: Finding = finding(Class::Secret, "a password");
pub(super) const SECRET: Finding = finding(Class::Secret, "a secret");
pub const TOKEN: Finding = finding(Class::Secret, "an access token");
pub(super) const KEY: Finding = finding(Class::Secret, "a secret key");
pub const CODE: Finding = finding(Class::Secret, "a code that grants access");
const CREDENTIAL: Finding = finding(Class::Secret, "a credential");
const CONNECTION: Finding = finding(Class::Secret, "a connection string");
const SESSION: Finding = finding(Class::Secret, "a session credential");
const RECOVERY: Finding = finding(Class::Secret, "a recovery phrase");
pub(super) const CARD: Finding = finding(Class::Regulated, "a card number");
const CARD_CODE: Finding = finding(Class::Regulated, "a card's security data");
pub const ACCOUNT: Finding = finding(Class::Regulated, "a bank account number");
pub const PERSON_ID: Finding = finding(Class::Regulated, "a person's government id");
pub const EMAIL: Finding = finding(Class::Personal, "an email address");
const PHONE: Finding = finding(Class::Personal, "a phone number");
const ADDRESS: Finding = finding(Class::Personal, "a postal address");
const BIRTH: Finding = finding(Class::Personal, "a date of birth");
const NAME: Finding = finding(Class::Personal, "a person's name");
const IP: Finding = finding(Class::Personal, "an IP address");

const NUMBER: &str = "number no num nr nbr";
const NUMBER_OR_ID: &str = "number no num nr nbr id identifier code";
const CARDS: &str = "card creditcard cc credit debit";
const PEOPLE: &str = "person personal individual employee patient passenger traveler traveller guest \
    applicant candidate driver citizen holder owner director representative borrower kyc";
const COMPANIES: &str = "company business organization organisation merchant supplier vendor";
const BANKS: &str = "bank banking ach sepa bacs becs eft wire iban checking saving debit deposit \
    payout beneficiary payee creditor debtor routing mandate echeck clabe funding financial payor \
    disbursement loan mortgage";

/// The words that make a token a place in a list or a guard against repeats.
pub const PAGING: &str = "page paging pagination next prev previous continuation continue \
    cursor marker skip offset forward backward start starting end after before resume scroll \
    sync delta idempotency idempotence idempotent dedupe deduplication";

/// The words that make a value a place in a list, whatever it looks like.
pub(super) static PLACES: WordSet = WordSet::new(
    "page paging pagination next continuation cursor marker skip skiptoken after before scroll",
);

/// For each head, the first rule that fits decides.
#[rustfmt::skip]
pub(super) static RULES: &[Rule] = &[
    // Passwords and plain secrets.
    rule("password passwd passphrase pwd pswd", Certain(PASSWORD)),
    rule("word phrase", Certain(PASSWORD)).after("pass secret"),
    rule("pass pw", Likely(PASSWORD)).after("db database user admin root key store keystore auth \
        smtp ftp sftp mail email proxy api ssh redis mysql ldap registry login http basic cert account \
        credential cred"),
    rule("pass pw", Possible(PASSWORD)),
    rule("secret", Certain(SECRET)),
    rule("credential cred", Likely(CREDENTIAL)),
    rule("kubeconfig", Certain(CREDENTIAL)),
    rule("config", Likely(CREDENTIAL)).after("kube"),
    rule("authorization", Harmless).after("payment card pre prior return work transaction"),
    rule("authorization", Likely(TOKEN)),
    rule("header", Likely(CREDENTIAL)).after("authorization auth authentication"),
    rule("auth", Likely(CREDENTIAL)).after("basic registry"),
    rule("ticket", Likely(SESSION)).after("session auth authentication login sso access kerberos"),
    rule("auth assertion ticket salt", Possible(CREDENTIAL)),
    rule("string str", Likely(CONNECTION)).after("connection conn"),
    rule("string", Likely(PASSWORD)).after("community auth"),
    rule("community", Likely(PASSWORD)).within("snmp"),
    rule("answer", Likely(PASSWORD)).after("security secret recovery challenge password"),
    rule("phrase word", Certain(RECOVERY)).after("seed recovery mnemonic"),
    rule("mnemonic seed", Likely(RECOVERY)).within("wallet totp otp mfa secret"),
    rule("mnemonic seed", Possible(RECOVERY)),
    rule("url uri link", Likely(SECRET)).after("otpauth otp totp magic sas"),
    rule("url uri", Likely(SECRET)).after("secret").within("totp otp mfa"),
    rule("cookie", Likely(SESSION)).after("session auth authentication login set"),
    rule("cookie session", Possible(SESSION)),
    rule("jsessionid phpsessid", Certain(SESSION)),

    // A token grants access, unless it is known to do something else.
    rule("token", Certain(TOKEN)).after("access refresh auth oauth authentication authorization \
        bearer api session security id identity jwt secret private personal sas login reset bot"),
    rule("token", Harmless).with(PAGING),
    rule("token", Harmless).after("page paging pagination cursor continuation next prev previous"),
    rule("token", Harmless).after("change lock sequence version concurrency etag commit revision \
        correlation tracking trace cancellation consistency batch query search filter \
        input output prompt completion total max min cached reasoning stop text word \
        base quote native erc nft fungible swap pool reward stake from to buy sell dkim publishable"),
    rule("token", Possible(TOKEN)).after("client request update creation task job operation result \
        device push fcm notification purchase card payment source file object resource item order \
        transaction attribution feedback unique block public"),
    rule("token", Likely(TOKEN)),
    rule("access refresh", Likely(TOKEN)).after("token jwt"),
    rule("jwt bearer", Likely(TOKEN)),
    rule("pat sas", Possible(TOKEN)),

    // A key identifies something, unless it is known to open something.
    rule("key", Harmless).with("public pub publishable kms managed idempotency partition"),
    rule("key", Harmless).after("public publishable"),
    rule("key", Certain(KEY)).after("api secret private priv shared preshared psk auth \
        authentication authorization hmac sas credential token"),
    rule("key", Likely(KEY)).after("access signing sign signature encryption decryption crypto \
        cipher aes symmetric master admin root session stream streaming app application consumer \
        license licence activation recovery security account storage subscription server service \
        ssl tls cert certificate wpa wep wifi webhook sdk developer write ingest ingestion \
        function instrumentation registration enrollment unlock totp otp mfa jwt pass rsa \
        encrypted plaintext wrapped rtmp fcm gcm apn"),
    rule("key", Likely(KEY)).after("client host").within("ssl tls mtls ldap cert certificate"),
    rule("key", Likely(KEY)).after("primary secondary policy readonly").within("access auth shared key credential sas"),
    rule("key", Harmless).after("tag object sort range hash foreign unique cache routing row \
        group project issue metadata attribute parameter property field label dimension filter \
        lookup reference external parent resource entity item file bucket translation message"),
    rule("key", Possible(KEY)),
    rule("private secret", Likely(KEY)).after("key"),
    rule("psk privkey", Certain(KEY)),
    // The private members of a JSON Web Key (RFC 7518).
    rule("d p q dp dq qi k", Certain(KEY)).after("key jwk"),
    rule("pfx pkcs keystore keytab", Likely(KEY)),
    rule("signature", Likely(KEY)).after("access"),

    // Short codes.
    rule("cvv cvc cvn ccv cavv", Certain(CARD_CODE)),
    rule("code value number", Certain(CARD_CODE)).after("cvv cvc"),
    rule("code value number", Certain(CARD_CODE)).after("security verification validation").within(CARDS),
    rule("csc cid cvd", Likely(CARD_CODE)).within(CARDS),
    rule("code", Likely(CARD_CODE)).after("security").with("security"),
    rule("track", Likely(CARD_CODE)).within("card payment swipe magstripe emv"),
    rule("passcode", Certain(CODE)),
    rule("pin", Harmless).after("map location gpio input output chat message"),
    rule("pin otp totp", Likely(CODE)),
    rule("code", Certain(CODE)).after("pass secret otp totp mfa tfa recovery backup"),
    rule("code", Possible(CODE)).after("auth authorization pin verification").within("payment card transaction charge \
        refund order receipt gateway address"),
    rule("code", Likely(CODE)).after("access activation verification pin reset login unlock factor \
        oauth auth authorization authentication"),
    rule("verifier", Likely(CODE)).after("code oauth password"),
    rule(NUMBER, Likely(CODE)).after("pin"),

    // Cards and bank accounts.
    rule(NUMBER, Possible(CARD)).after("card").within("loyalty membership library sim business time score job rate"),
    rule(NUMBER, Certain(PERSON_ID)).after("card").within("identity national"),
    rule(NUMBER, Certain(CARD)).after("card creditcard cc pan"),
    rule(NUMBER, Certain(CARD)).after("account").within("primary card"),
    rule("pan", Likely(CARD)).within("card payment full virtual"),
    rule("pan card", Possible(CARD)),
    rule("ccnum dpan fpan", Certain(CARD)),
    rule("iban bban clabe", Certain(ACCOUNT)),
    rule(NUMBER_OR_ID, Certain(ACCOUNT)).after("iban"),
    rule(NUMBER, Certain(ACCOUNT)).after("account acct acc").within(BANKS),
    rule(NUMBER, Likely(ACCOUNT)).after("account acct").with("payment full unmasked clear encrypted settlement"),
    rule(NUMBER, Possible(ACCOUNT)).after("account acct"),
    rule("account", Likely(ACCOUNT)).after("bank"),

    // The ids that a government gives a person. A company's are public.
    rule("ssn itin nino aadhaar aadhar cpf curp bsn pesel personnummer", Certain(PERSON_ID)),
    rule("sin nin dni nie nif tin tfn", Likely(PERSON_ID)).within(PEOPLE),
    rule("nif tin", Possible(PERSON_ID)).within(COMPANIES),
    rule("passport nif tin tfn", Likely(PERSON_ID)),
    rule("sin nin dni nie", Possible(PERSON_ID)),
    rule("security", Certain(PERSON_ID)).after("social"),
    rule(NUMBER_OR_ID, Certain(PERSON_ID)).after("security insurance").within("social national"),
    rule(NUMBER_OR_ID, Certain(PERSON_ID)).after("ssn aadhaar aadhar nhs medicare"),
    rule(NUMBER, Certain(PERSON_ID)).after("passport"),
    rule(NUMBER, Certain(PERSON_ID)).after("ni").with("ni"),
    rule(NUMBER_OR_ID, Possible(PERSON_ID)).after("national government taxpayer tax").within(COMPANIES),
    rule("id identifier identification identity", Likely(PERSON_ID)).after("national government citizen taxpayer"),
    rule(NUMBER, Likely(PERSON_ID)).after("id identity identification registration").within("national government personal taxpayer"),
    rule("license licence", Certain(PERSON_ID)).after("driver driving"),
    rule(NUMBER, Certain(PERSON_ID)).after("license licence").within("driver driving"),
    rule(NUMBER, Likely(PERSON_ID)).after("document doc").within("id identity identification passport kyc"),
    rule(NUMBER, Likely(PERSON_ID)).after("id identity identification document tax").within(PEOPLE),
    rule(NUMBER, Likely(PERSON_ID)).after("id identity identification").within("identity document health user kyc"),
    rule(NUMBER_OR_ID, Likely(PERSON_ID)).after("tax fiscal").within(PEOPLE),
    rule(NUMBER_OR_ID, Possible(PERSON_ID)).after("tax"),
    rule(NUMBER, Possible(PERSON_ID)).after("id identity identification document license licence"),

    // Contact data.
    rule("email mail", Likely(EMAIL)),
    rule("address addresses addr", Likely(EMAIL)).after("email mail"),
    rule("phone telephone tel mobile cellphone fax msisdn", Likely(PHONE)),
    rule(NUMBER, Likely(PHONE)).after("phone telephone tel mobile cell fax contact"),
    rule("ip ipv", Likely(IP)),
    rule("address addresses addr", Likely(IP)).after("ip ipv remote"),
    rule("address addresses addr", Harmless).after("mac wallet contract token server host network base web"),
    rule("address addresses street zip zipcode postcode", Likely(ADDRESS)),
    rule("code", Likely(ADDRESS)).after("postal post zip"),
    rule("line city", Likely(ADDRESS)).after("address street"),
    rule("birthday birthdate dob birth", Likely(BIRTH)),
    rule("date day", Likely(BIRTH)).after("birth"),
    rule("surname forename", Likely(NAME)),
    rule("name", Likely(NAME)).after("first last middle given family maiden holder cardholder"),
    rule("name", Likely(NAME)).after("full legal").within("user customer contact member person employee patient"),

    rule("code", Possible(CODE)),
    rule("namespace id ids identifier uuid guid sid arn name username alias label title description type kind \
        status state mode method algorithm format version count length size limit date time \
        timestamp at expiry expiration ttl duration url uri link href endpoint path location \
        reference ref prefix suffix hint fingerprint thumbprint scope policy provider source \
        enabled required flag indicator error reason result message comment note region role owner user \
        etag cursor marker amount price symbol ticker", Harmless),
];

/// Words for the form that a value takes. The head is the word before them: `password_hash`.
pub static FORMS: WordSet = WordSet::new(
    "value val text string str data content body bytes binary blob material json pem der base b hex \
     raw plain plaintext clear cleartext encoded encrypted decrypted hash hashed digest salt sha md \
     confirm confirmation repeat again new old current primary secondary full formatted v one two \
     actual enc ciphertext representation live prod production sandbox staging",
);

/// The forms that, as a whole name, hold the value that the parent names: `ApiKey.value`.
pub(super) static WHOLE_VALUES: WordSet = WordSet::new(
    "value val text string data content raw plain plaintext cleartext hash pem json primary secondary \
     current old new",
);

/// Words that end the name of a schema and say nothing of its subject: `CardResponse`.
pub(super) static WRAPPERS: WordSet = WordSet::new(
    "request response result reply input output model dto object resource entity item list info \
     information detail data properties attribute field params parameter payload body schema type \
     base common summary view spec get post put patch create created update read write new v",
);

/// Words that show that only a part or a stand-in of the value is there.
pub(super) static PARTIAL: WordSet = WordSet::new(
    "masked mask redacted obfuscated obscured truncated partial last ending tokenized example sample digit",
);

/// First words that make a name a question, a switch or a count: `has_password`.
pub(super) static SWITCHES: WordSet = WordSet::new(
    "whether is has have can should must use uses using require allow enable disable include exclude show \
     hide need support force no num count total max min without with forgot remember",
);

/// Words after which a name only adds circumstances: `password_for_proxy`.
pub(super) const PREPOSITIONS: [Word; 3] = Word::each(["for", "per", "by"]);

/// Heads that are found at the end of a word written without a break: `dbpassword`. The short ones
/// count only after a word that some rule knows, so that `monkey` is no key.
pub(super) const ENDINGS: [Word; 4] = Word::each(["password", "passwd", "secret", "token"]);
pub(super) const SHORT_ENDINGS: [Word; 8] = Word::each([
    "key", "pass", "pwd", "code", "number", "string", "name", "id",
]);

/// The members of a pair such as `{"name": "DB_PASSWORD", "value": "..."}`.
pub(super) static PAIR_NAMES: WordSet =
    WordSet::new("name key header variable field label property setting attribute param");
pub(super) static PAIR_VALUES: WordSet = WordSet::new("value val");

/// Flags and types by which a pair says itself that its value is a secret.
pub(super) static SECRET_MARKS: WordSet = WordSet::new("secret sensitive secure secured password");
