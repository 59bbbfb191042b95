use openapi2mcp_contract::schema::Marker;
use openapi2mcp_contract::sensitive::Class::{self, Personal, Regulated, Secret};
use openapi2mcp_contract::sensitive::Kind;

use super::declared::{Field, judge_declared};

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

fn declared(field: Field) -> Option<Class> {
    judge_declared(&field).map(|found| found.class)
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
        ("href", "A signed URL for the file.", Some(Secret)),
        ("href", "The URL of the signed contract.", None),
        ("token", "When the state is new: the token.", Some(Secret)),
        ("token", "When it was last used.", None),
        ("stream_key", "Stream name and key.", Some(Secret)),
        ("Card.pin_code", "The 4 digit PIN.", Some(Secret)),
        (
            "proof",
            "A token that authenticates the agent.",
            Some(Secret),
        ),
        ("KeySelector.key", "The key of the secret to read.", None),
        ("mm", "登录密码，至少8位", Some(Secret)),
        ("mm", "密码的长度", None),
        ("k", "포털에서 발급받은 인증키", Some(Secret)),
        ("token", "次のページのトークン", None),
        ("token", "Token de la página siguiente", None),
        ("wert", "Das Kennwort des Benutzers.", Some(Secret)),
        ("doc", "Номер паспорта клиента", Some(Regulated)),
        ("cle", "La clé publique du serveur.", None),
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
        ("note", Marker::Secret, "Free text.", Some(Secret)),
        ("page_token", Marker::Secret, "", None),
        ("religion", Marker::Regulated, "", Some(Regulated)),
        ("email", Marker::Regulated, "", Some(Personal)),
        ("nickname", Marker::Personal, "", Some(Personal)),
        ("seal", Marker::Hint, "", Some(Secret)),
        ("colour", Marker::Hint, "The colour to paint it.", None),
    ] {
        let field = Field {
            marker: Some(marker),
            description,
            ..field(path)
        };
        assert_eq!(declared(field), class, "{path} with {marker:?}");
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
