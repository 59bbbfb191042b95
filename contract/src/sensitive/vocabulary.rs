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

pub const PASSWORD: Finding = finding(Class::Secret, "a password");
pub(super) const SECRET: Finding = finding(Class::Secret, "a secret");
pub const TOKEN: Finding = finding(Class::Secret, "an access token");
pub(super) const KEY: Finding = finding(Class::Secret, "a secret key");
pub const CODE: Finding = finding(Class::Secret, "a code that grants access");
const CREDENTIAL: Finding = finding(Class::Secret, "a credential");
const CONNECTION: Finding = finding(Class::Secret, "a connection string");
pub const SIGNED_LINK: Finding = finding(Class::Secret, "a link that grants access");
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
    disbursement loan mortgage remittance transfer withdrawal swift bic bsb ifsc aba";

/// The words that put an account number on one side of a payment, or of a change of banks.
const PARTIES: &str = "payment full unmasked clear encrypted settlement previous prior old new \
    original current corrected source destination target from to sender receiver recipient payer \
    originator originating receiving remitter counterparty intermediary correspondent foreign \
    domestic international local virtual linked refund credit salary escrow";

/// The short names of the ids that governments give people.
const PERSON_IDS: &str = "ssn itin nino aadhaar aadhar cpf curp cuil bsn pesel \
    kennitala hetu henkilotunnus ppsn nric hkid mykad cnic snils jmbg egn tckn bvn \
    iqama niss codicefiscale idcard";

/// Those that have other meanings too, or that companies are given as well.
const DOUBTFUL_IDS: &str =
    "sin nin dni nie nif tin tfn rfc rut cuit inn oib cnp cpr nik pps ird utr pan";

/// Services whose name alone says that a key is an API key: `mapboxKey`.
const VENDORS: &str = "mapbox googlemap gmap google bing tomtom amap baidu algolia stripe paypal \
    braintree adyen razorpay paystack plaid twilio nexmo vonage plivo sendgrid mailgun mailchimp \
    mandrill postmark sparkpost mailjet brevo sendinblue klaviyo openai anthropic gemini cohere \
    mistral groq huggingface deepl elevenlabs pinecone datadog newrelic relic pagerduty opsgenie \
    honeycomb bugsnag rollbar airbrake splunk grafana mixpanel amplitude posthog intercom zendesk \
    freshdesk hubspot airtable cloudflare fastly cloudinary heroku firebase supabase pusher ably \
    onesignal recaptcha hcaptcha akismet virustotal shodan giphy youtube tmdb openweather aws azure gcp";

const LINK: &str = "url uri link href";

/// The words that make a token a place in a list or a guard against repeats.
pub const PAGING: &str = "page paging pagination next prev previous continuation continue \
    cursor marker skip offset forward backward start starting end after before resume scroll \
    sync delta idempotency idempotence idempotent dedupe deduplication";

/// The words that make a value a place in a list, whatever it looks like.
pub(super) const PLACE_WORDS: &str = "page paging pagination next prev previous continuation continue cursor marker bookmark skip \
     offset after before scroll sync delta";
pub(super) static PLACES: WordSet = WordSet::new(PLACE_WORDS);

/// The heads that may follow one of [`PLACES`]. `page_content` is no place.
pub(super) static PLACE_HEADS: WordSet = WordSet::new("token key id info state value");

/// For each head, the first rule that fits decides.
#[rustfmt::skip]
pub(super) static RULES: &[Rule] = &[
    // Passwords and plain secrets.
    rule("password passwd passphrase pwd pswd psw passw pword passwrd", Certain(PASSWORD)),
    rule("word phrase", Certain(PASSWORD)).after("pass secret"),
    rule("pass pw", Likely(PASSWORD)).after("db database user admin root key store keystore auth \
        smtp ftp sftp mail email proxy api ssh redis mysql ldap registry login http basic cert account \
        credential cred sql pg postgres postgresql mariadb mongo mongodb oracle mssql elastic rabbit \
        rabbitmq amqp mqtt broker imap pop sasl bind vpn wifi wlan sip rcon vnc rdp sudo truststore \
        pfx docker git master app client server service usr new old current confirm temp \
        encrypted hashed plain"),
    rule("hash", Likely(PASSWORD)).after("pass pw nt ntlm bcrypt"),
    rule("pass pw", Possible(PASSWORD)),
    // Kubernetes and Helm name a stored secret so.
    rule("secret", Harmless).after("existing pull").with("existing pull"),
    rule("secret", Certain(SECRET)),
    rule("nonce salt seed", Certain(SECRET)).after("secret").with("secret"),
    rule("id", Likely(SECRET)).after("secret").within("approle"),
    rule("credential cred", Likely(CREDENTIAL)),
    rule("kubeconfig talosconfig dockerconfigjson dockercfg dockerconfig netrc npmrc pypirc ovpn", Certain(CREDENTIAL)),
    rule("config cfg conf", Likely(CREDENTIAL)).after("kube talos openvpn ovpn wireguard rclone"),
    rule("json", Likely(CREDENTIAL)).after("config").with("docker"),
    rule("json", Likely(CREDENTIAL)).after("account").with("service"),
    rule("json", Likely(CREDENTIAL)).after("key keyfile").within("service account gcp google"),
    rule("authorization", Harmless).after("payment card pre prior return work transaction"),
    rule("authorization", Likely(TOKEN)),
    rule("header", Likely(CREDENTIAL)).after("authorization auth authentication"),
    rule("auth", Likely(CREDENTIAL)).after("basic registry proxy bearer digest"),
    rule("ticket", Likely(SESSION)).after("session auth authentication login sso access kerberos"),
    rule("auth assertion ticket salt", Possible(CREDENTIAL)),
    rule("string str", Likely(CONNECTION)).after("connection conn"),
    rule("string", Likely(PASSWORD)).after("community auth"),
    rule("community", Likely(PASSWORD)).within("snmp"),
    rule("answer", Likely(PASSWORD)).after("security secret recovery challenge password"),
    rule("phrase word", Certain(RECOVERY)).after("seed recovery mnemonic"),
    rule("mnemonic seed", Likely(RECOVERY)).within("wallet totp otp mfa secret"),
    rule("mnemonic seed", Possible(RECOVERY)),
    rule("cookie", Possible(SESSION)).with("paging page sync consent affinity sticky tracking"),
    rule("cookie", Likely(SESSION)),
    rule("session", Possible(SESSION)),
    rule("jsessionid phpsessid", Certain(SESSION)),

    // Links that let in whoever holds them.
    rule(LINK, Likely(SIGNED_LINK)).after("otpauth otp totp magic sas signed autologin passwordless"),
    rule(LINK, Likely(SIGNED_LINK)).with("presigned preauthenticated"),
    rule(LINK, Likely(SIGNED_LINK)).after("secret provisioning qr code").within("totp otp mfa"),
    rule("link", Likely(SIGNED_LINK)).after("reset password recovery").with("reset recovery"),
    rule("link", Likely(SIGNED_LINK)).after("login signin activation verification invite invitation"),
    rule(LINK, Likely(SIGNED_LINK)).after("time login").with("one"),
    rule(LINK, Likely(SIGNED_LINK)).after("webhook hook").with("slack discord team incoming"),
    rule("webhook", Likely(SIGNED_LINK)).after("slack discord"),

    // A token grants access, unless it is known to do something else.
    rule("token", Certain(TOKEN)).after("access refresh auth oauth authentication authorization \
        bearer api session security id identity jwt secret private personal sas login reset bot"),
    rule("token", Harmless).with(PAGING),
    rule("token", Harmless).after("page paging pagination cursor continuation next prev previous"),
    rule("token", Harmless).after("change lock sequence version concurrency etag commit revision \
        correlation tracking trace cancellation consistency batch query search filter \
        input output prompt completion total max min cached reasoning stop text word \
        base quote native erc nft fungible swap pool reward stake from to buy sell dkim publishable"),
    rule("token", Likely(TOKEN)).after("client").within("auth authentication login"),
    // These count only in the name itself, since `Client.token` is what the client signs in with.
    rule("token", Possible(TOKEN)).after("client source").with("client source"),
    rule("token", Possible(TOKEN)).after("request update creation task job operation result \
        device push fcm notification purchase card payment file object item order \
        transaction attribution feedback unique block public analytic ga"),
    rule("token", Likely(TOKEN)),
    rule("access refresh", Likely(TOKEN)).after("token jwt"),
    rule("jwt bearer", Likely(TOKEN)),
    rule("pat sas", Possible(TOKEN)),

    // A key identifies something, unless it is known to open something.
    rule("key", Harmless).with("public pub publishable kms managed idempotency partition"),
    rule("key", Harmless).after("public publishable site"),
    // `secretKeyRef.key` says which entry of a stored secret is meant.
    rule("key", Harmless).after("selector ref reference"),
    // A forge lists the public halves.
    rule("key", Possible(KEY)).after("signing").with("commit ssh"),
    rule("key", Certain(KEY)).after("api secret private priv shared preshared psk auth \
        authentication authorization hmac sas credential token"),
    rule("key", Likely(KEY)).after("access signing sign signature encryption decryption crypto \
        cipher aes symmetric master admin root session stream streaming app application consumer \
        license licence activation recovery security account storage subscription server service \
        ssl tls cert certificate wpa wep wifi webhook sdk developer write ingest ingestion \
        function instrumentation registration enrollment unlock totp otp mfa jwt pass rsa \
        encrypted plaintext wrapped rtmp fcm gcm apn integration deployment unseal seal bearer \
        oauth refresh login wpa wlan preshare radius vpn ipsec agent bootstrap join install \
        installation management upload publish dev"),
    rule("key", Likely(KEY)).after(VENDORS),
    rule("key", Likely(KEY)).after("map").with(VENDORS),
    rule("data", Likely(KEY)).after("key").with("client"),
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
    rule("pfx pkcs jks keystore keytab xprv", Likely(KEY)),
    // The `p` of `p12` and `p8`.
    rule("p", Likely(KEY)).after("cert certificate apn").with("cert certificate apn"),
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
    rule("code", Certain(CODE)).after("pass secret otp totp mfa tfa fa recovery backup scratch authenticator"),
    rule("code", Certain(CODE)).after("time").with("one"),
    rule("code", Possible(CODE)).after("pin").within("address location postal shipping"),
    rule("code", Possible(CODE)).after("auth authorization verification").within("payment card transaction charge \
        refund order receipt gateway address"),
    rule("code", Likely(CODE)).after("access activation verification pin reset login unlock factor \
        oauth auth authorization authentication onetime sms verify pairing enrollment signin bypass \
        passwordless magic"),
    rule("code", Likely(CODE)).after("device").with("device"),
    rule("code", Likely(CODE)).after("user").within("authorization oauth flow grant"),
    rule("code", Likely(CODE)).after("confirmation confirm").within("email sms phone password signup"),
    rule("verifier", Likely(CODE)).after("code oauth password"),
    rule(NUMBER, Likely(CODE)).after("pin"),

    // Cards and bank accounts.
    rule(NUMBER, Possible(CARD)).after("card").within("loyalty membership library sim business time score job rate"),
    rule(NUMBER, Certain(PERSON_ID)).after("card").within("identity national resident"),
    rule(NUMBER, Certain(PERSON_ID)).after("card").with("id"),
    rule("card", Likely(PERSON_ID)).after("id identity").with("id identity"),
    rule(NUMBER, Certain(CARD)).after("card creditcard cc pan"),
    rule(NUMBER, Certain(CARD)).after("account").within("primary card"),
    rule("pan", Likely(CARD)).within("card payment full virtual"),
    rule("pan card", Possible(CARD)),
    rule("ccnum dpan fpan", Certain(CARD)),
    rule("iban bban clabe", Certain(ACCOUNT)),
    rule(NUMBER_OR_ID, Certain(ACCOUNT)).after("iban"),
    rule(NUMBER, Certain(ACCOUNT)).after("account acct acc").within(BANKS),
    rule(NUMBER, Likely(ACCOUNT)).after("account acct").with(PARTIES),
    rule(NUMBER, Possible(ACCOUNT)).after("account acct"),
    rule("account", Likely(ACCOUNT)).after("bank"),

    // The ids that a government gives a person. A company's are public.
    rule(PERSON_IDS, Certain(PERSON_ID)),
    rule(NUMBER, Certain(PERSON_ID)).after(PERSON_IDS),
    rule(DOUBTFUL_IDS, Likely(PERSON_ID)).within(PEOPLE),
    rule(NUMBER, Likely(PERSON_ID)).after("sin nin dni nie tfn cpr pps ird"),
    rule(NUMBER, Likely(PERSON_ID)).after(DOUBTFUL_IDS).within(PEOPLE),
    rule("fiscale", Likely(PERSON_ID)).after("codice"),
    rule("cnpj", Likely(PERSON_ID)).after("cpf"),
    rule(NUMBER, Certain(PERSON_ID)).after("file").with("tax"),
    rule(NUMBER, Likely(PERSON_ID)).after("personal citizen").with("personal citizen"),
    rule("nif tin", Possible(PERSON_ID)).within(COMPANIES),
    rule("passport nif tin tfn", Likely(PERSON_ID)),
    rule("sin nin dni nie", Possible(PERSON_ID)),
    rule("security", Certain(PERSON_ID)).after("social"),
    rule(NUMBER_OR_ID, Certain(PERSON_ID)).after("security insurance").within("social national"),
    rule(NUMBER_OR_ID, Certain(PERSON_ID)).after("ssn aadhaar aadhar nhs medicare"),
    rule(NUMBER, Certain(PERSON_ID)).after("passport"),
    rule(NUMBER, Certain(PERSON_ID)).after("ni").with("ni"),
    rule(NUMBER_OR_ID, Possible(PERSON_ID)).after("national government taxpayer tax").within(COMPANIES),
    rule("id identifier identification identity", Likely(PERSON_ID)).after("national government citizen taxpayer emirate voter resident"),
    rule(NUMBER, Likely(PERSON_ID)).after("id identity identification registration").within("national government personal taxpayer resident citizen"),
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
        etag cursor marker amount price symbol ticker country currency strength", Harmless),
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
     base common summary view spec get post put patch create created update read write new v in out vo",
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
pub(super) const SHORT_ENDINGS: [Word; 9] = Word::each([
    "key", "pass", "pwd", "pw", "code", "number", "string", "name", "id",
]);

/// The members of a pair such as `{"name": "DB_PASSWORD", "value": "..."}`.
pub(super) static PAIR_NAMES: WordSet = WordSet::new(
    "name key k header variable var env field label property prop setting option attribute attr \
     parameter param equiv itemprop",
);
pub(super) static PAIR_VALUES: WordSet = WordSet::new("value val");

/// Names that are the value of a pair only by themselves, as in `<meta name content>`.
pub(super) const LONE_PAIR_VALUES: [Word; 2] = Word::each(["content", "v"]);

/// Types that may follow the name of a pair's value: `valueString`.
pub(super) static PAIR_TYPES: WordSet = WordSet::new("string str text json");

/// Flags and types by which a pair says itself that its value is a secret.
pub(super) static SECRET_MARKS: WordSet = WordSet::new("secret sensitive secure secured password");
