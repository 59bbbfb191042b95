use super::Class::{Personal, Regulated, Secret};
use super::*;

/// Splits `Parent.name`.
fn field(path: &str) -> Field<'_> {
    let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
    Field {
        name,
        parent,
        kind: Kind::Text,
        ..Field::default()
    }
}

fn by_name(path: &str, kind: Kind) -> Option<Class> {
    judge_name(field(path).name, field(path).parent, kind).map(|found| found.class)
}

fn declared(field: Field) -> Option<Class> {
    judge_declared(&field).map(|found| found.class)
}

#[test]
fn names_split_into_words_in_any_style() {
    for name in [
        "OAuthAPIKeys2",
        "oauth_api_key",
        "OAUTH-API-KEY",
        "oauth api.key",
    ] {
        assert!(
            words(name).eq(["oauth", "api", "key"].map(Word::new)),
            "{name}"
        );
    }
}

#[test]
fn names_are_judged_by_their_head_and_its_context() {
    let cases = [
        (
            Some(Secret),
            "smtpPassword dbpassword password2 passwordHash password_for_proxy apikey \
            X-Api-Key signing_key privateKeyPem refresh_token chatToken token recovery_codes \
            connectionString MAILER_KEY ApiKey.key ApiKeyResponse.value password.value keys.d \
            UserToken.key AccessTokenList.tokens api_key_live tls_client_key",
        ),
        (
            Some(Regulated),
            "cardNumber DebitCard.number cvv2 payee_iban BankDetails.account_number \
            socialSecurityNumber passport_no Employee.tax_id drivers_license Loan.account_number",
        ),
        (
            Some(Personal),
            "email billing_address mobilePhone date_of_birth last_name client_ip",
        ),
        (
            None,
            "password_policy hasPassword secretArn token_type nextToken pageToken syncToken \
            idempotency_key publicKey sort_key SORT_KEY key Account.key monkey bypass tokens \
            maskedCardNumber card_last_four Invoice.number TimeCard.number Company.tax_id \
            account_number Security.code status_code Tag.value mac_address Sentence.tokens \
            client_key is_live",
        ),
    ];
    for (class, paths) in cases {
        for path in paths.split_whitespace() {
            assert_eq!(by_name(path, Kind::Text), class, "{path}");
        }
    }
}

#[test]
fn the_shape_must_fit_the_name() {
    for (path, kind, class) in [
        ("password", Kind::Boolean, None),
        ("password", Kind::Object, None),
        ("pin", Kind::Number, Some(Secret)),
        ("ssn", Kind::Number, Some(Regulated)),
        ("api_keys", Kind::Number, None),
        ("secrets", Kind::Map, Some(Secret)),
        ("core.v1.Secret.stringData", Kind::Map, Some(Secret)),
        ("core.v1.Secret.labels", Kind::Map, None),
        ("credentials", Kind::Map, None),
        ("bank_account", Kind::Map, None),
        ("address", Kind::Object, Some(Personal)),
    ] {
        assert_eq!(by_name(path, kind), class, "{path} as {kind:?}");
    }
}

#[test]
fn a_description_confirms_or_clears_a_name() {
    for (path, description, class) in [
        (
            "seal",
            "<p>Output only. The webhook secret, in hex.</p>",
            Some(Secret),
        ),
        ("blob", "The value of the password.", Some(Secret)),
        ("key", "Send this to authenticate.", Some(Secret)),
        (
            "token",
            "A unique identifier that authenticates the device.",
            Some(Secret),
        ),
        ("account_number", "As the bank prints it.", Some(Regulated)),
        ("account_number", "As the invoice prints it.", None),
        ("key", "Orders the rows.", None),
        ("token", "Pass this to get the next page.", None),
        ("secret", "The name of the secret to mount.", None),
        ("access_key", "This half of the pair is not secret.", None),
        ("vault_id", "The secret that holds the login.", None),
        ("form_password", "The label for the input.", None),
        ("pin", "If the door is shut, type this.", Some(Secret)),
        ("pin", "If true, the row stays on top.", None),
        (
            "stream_key",
            "A unique key. Anyone with it can send.",
            Some(Secret),
        ),
        ("strict", "Whether a password is needed.", None),
    ] {
        assert_eq!(
            declared(Field {
                description,
                ..field(path)
            }),
            class,
            "{path}: {description}"
        );
    }
}

#[test]
fn listed_values_and_dates_are_no_secrets() {
    assert_eq!(
        declared(Field {
            enumerated: true,
            ..field("credential")
        }),
        None
    );
    assert_eq!(
        declared(Field {
            format: "date-time",
            ..field("last_password")
        }),
        None
    );
    assert_eq!(
        declared(Field {
            format: "date",
            ..field("birthday")
        }),
        Some(Personal)
    );
}

#[test]
fn markers_count_as_far_as_they_can_be_trusted() {
    for (path, marker, description, class) in [
        ("note", "x-sensitive", "Free text.", Some(Secret)),
        ("page_token", "x-sensitive", "", None),
        ("religion", "x-pii", "", Some(Regulated)),
        ("email", "x-pii", "", Some(Personal)),
        ("nickname", "x-twilio", "", Some(Personal)),
        ("seal", "writeOnly", "", Some(Secret)),
        ("colour", "writeOnly", "The colour to paint it.", None),
    ] {
        let field = Field {
            marker: Some(marker),
            description,
            ..field(path)
        };
        assert_eq!(declared(field), class, "{path} with {marker}");
    }
    assert_eq!(
        declared(Field {
            format: "password",
            ..field("seal")
        }),
        Some(Secret)
    );
    assert_eq!(
        declared(Field {
            format: "password",
            ..field("title")
        }),
        None
    );
}

#[test]
fn pairs_are_known_by_their_members() {
    assert!(
        ["name", "Key", "ParameterKey", "header"]
            .into_iter()
            .all(is_pair_name)
    );
    assert!(
        ["value", "Values", "ParameterValue", "valueString"]
            .into_iter()
            .all(is_pair_value)
    );
    assert!(!is_pair_name("value") && !is_pair_value("valueFrom"));
}
