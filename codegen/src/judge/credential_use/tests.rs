use openapi2mcp_contract::Schema;
use openapi2mcp_contract::sensitive::Class;
use serde_json::{Value, json};

use super::*;
use crate::spec::model::{Api, Body, Content, Location, Operation, Reply};

fn schema(value: Value) -> Schema {
    serde_json::from_value(value).unwrap()
}

fn api() -> Api {
    let schemas = [
        (
            "Seal",
            json!({"type": "string", "description": "The shared secret."}),
        ),
        (
            "Loop",
            json!({"anyOf": [{"$ref": "Loop"}, {"type": "array", "items": {"$ref": "Loop"}}]}),
        ),
        (
            "Tree",
            json!({"properties": {"left": {"$ref": "Tree"}, "right": {"$ref": "Tree"}}}),
        ),
    ];
    Api {
        description: String::new(),
        has_untyped_files: false,
        title: String::new(),
        version: None,
        file: "".into(),
        operations: Vec::new(),
        schemes: Default::default(),
        schemas: schemas
            .map(|(name, value)| (name.to_owned(), schema(value)))
            .into(),
    }
}

fn contents(schema: Schema) -> Vec<Content> {
    vec![Content {
        has_item_schema: false,
        media_type: "application/json".to_owned(),
        schema,
        encodings: Default::default(),
    }]
}

/// An object of strings with these names.
fn object(names: &str) -> Vec<Content> {
    let properties = names
        .split_whitespace()
        .map(|name| (name.to_owned(), schema(json!({"type": "string"}))));
    contents(Schema {
        properties: properties.collect(),
        ..Schema::default()
    })
}

/// Reads `METHOD path | id | summary | body members | reply members`. The last parts are optional.
fn operation(row: &str) -> Operation {
    let part = |at| row.split('|').nth(at).unwrap_or_default().trim();
    let (method, path) = part(0).split_once(' ').unwrap();
    Operation {
        method: method.into(),
        path: path.to_owned(),
        id: Some(part(1).to_owned()),
        summary: part(2).to_owned(),
        body: Some(Body {
            examples: Default::default(),
            required: true,
            description: String::new(),
            contents: object(part(3)),
        }),
        replies: vec![Reply {
            headers: Vec::new(),
            status: "200".to_owned(),
            contents: object(part(4)),
        }],
        ..Operation::default()
    }
}

#[test]
fn credential_operations_are_found_with_their_reason() {
    for (row, reason) in [
        ("POST /v2/sign-in", "signs in"),
        ("POST /auth", "signs in"),
        ("POST /start | | Log in with a badge", "signs in"),
        ("POST /connect | | | grant_type", "OAuth"),
        ("GET /oauth2/authorize", "OAuth"),
        ("POST /robots/{id}/access-tokens", "issues"),
        (
            "GET /trade | | Exchange a ticket for an access token",
            "issues",
        ),
        (
            "POST /keys | | | | id name owner scope created expires secret",
            "issues",
        ),
        (
            "POST /sessions | | | | id user created expires region device token",
            "issues",
        ),
        ("POST /keys | | Create a key | name | id name key", "issues"),
        ("GET /keys | | List all keys", "may reveal"),
        ("POST /feeds/{id}/feedKey/generate", "issues"),
        (
            "POST /agents/removal | removeToken | Create a token",
            "issues",
        ),
        ("POST /login | | Check who calls | | token", "signs in"),
        ("POST /oauth/request_token_form", "OAuth"),
        ("POST /finish | | | code code_verifier", "OAuth"),
        ("POST /queues/{id}:regenerateKey", "rotates"),
        ("POST /#Action=RotateSecret", "rotates"),
        ("POST /mail | sendPasswordResetMail", "password"),
        ("PUT /me/password", "password"),
        ("PUT /secrets/{name} | | | secret_value", "replaces"),
        (
            "POST /stores/{id}/listKeys | | | | name region created owner tier access_key",
            "reveals",
        ),
        ("GET /clusters/{id}/credentials", "may reveal"),
        (
            "POST /rooms/{id}/join | | Room access | | url participant_token",
            "participant_token",
        ),
        (
            "GET /secrets/{name} | | | | name created",
            "store of secrets",
        ),
        ("GET /secret/data/{path} | kvRead", "store of secrets"),
        (
            "GET /secrets/{id}/versions/{version}:access",
            "store of secrets",
        ),
        ("POST /#Action=GetSecretValue", "credential"),
        (
            "GET /engine/{name} | | Export an encryption or signing key",
            "exports",
        ),
        ("GET /backup/{name} | backUpKey", "backs up"),
        ("POST /roles/{name}/secret-id | writeSecretId", "issues"),
        ("POST /token/create-child", "issues"),
        (
            "POST /certs | | Issue a certificate | | certificate private_key",
            "private key",
        ),
        ("POST /me/mfa/enroll", "second factor"),
        (
            "POST /mfa/method/totp/{name}/admin-generate",
            "second factor",
        ),
        ("POST /me | enable2FA", "second factor"),
        ("POST /sign-up", "signs up"),
        ("POST /member/register | | | nick city password", "signs up"),
        (
            "POST /unlock | | | user_name password",
            "without a password",
        ),
        (
            "POST /members | | | nick password confirm_password",
            "without a password",
        ),
        ("POST /oauth/device/code | | | client_id", "sign-in"),
        ("GET /auth/logout", "own session"),
        ("POST /a | | 用户登录", "signs in"),
        ("POST /a | | ログイン", "signs in"),
        ("POST /a | | Iniciar sesión", "signs in"),
        ("POST /a | | Вход пользователя", "signs in"),
        ("POST /a | | 회원가입 | nick city password", "signs up"),
        (
            "POST /a | | Cadastrar usuário | apelido cidade senha",
            "signs up",
        ),
        ("POST /a | | Benutzer abmelden", "own session"),
        ("POST /a | | Se déconnecter", "own session"),
        ("GET /a | | 导出私钥", "credential"),
        ("POST /a | | APIキーを発行する", "issues"),
        ("POST /a | | Réinitialiser le mot de passe", "password"),
        ("DELETE /sessions/{id} | signOut", "own session"),
        ("DELETE /installation/token", "own session"),
        ("DELETE /sessions/current", "own session"),
        ("POST /auth/token/revoke-self", "own session"),
    ] {
        let found = credential_operation(&api(), &operation(row));
        assert!(
            found.as_ref().is_some_and(|found| found.contains(reason)),
            "{row}: {found:?}"
        );
    }
}

#[test]
fn look_alikes_stay_operations() {
    for row in [
        "POST /text/keywords",
        "POST /models/{id}:countTokens",
        "POST /auth | | Authorize a card payment",
        "POST /checkout/sessions | | | | id url amount currency status client_secret",
        "POST /pins.add | | | token channel",
        "POST /hooks/:token",
        "POST /rates/{rate_token} | postRatesRateToken",
        "POST /me/ssh-keys | | Add an SSH key | key | id key",
        "POST /hooks | | | | id url events active created secret",
        "POST /tokens/revoke",
        "POST /tokens/revoke | | Tokens",
        "POST /keys | | Add a key | title key | id key",
        "POST /keys | addSshKey | Add a key",
        "GET /events/keys | | List event keys",
        "POST /chats/{id}/session/reset",
        "POST /devices/de-authenticate",
        "DELETE /api-keys/{id}",
        "GET /api-keys | | | | id name last_used",
        "GET /me/logins",
        "GET /users/{login} | getUserByLogin",
        "PUT /password-reset-policy",
        "GET /secrets/{name}/metadata",
        "GET /secrets/{folder}/ | listEntries",
        "GET /secrets/{name} | | Get a secret without revealing its value",
        "GET /secrets/{name}/repositories",
        "POST /secret/destroy/{path}",
        "GET /translation-keys/export | | Export translation keys",
        "GET /keys/{id}/export | | Export the public key",
        "GET /users/{name}/ssh_signing_keys | | List SSH signing keys",
        "GET /personal-access-token-requests",
        "GET /signin/{id} | | Retrieve a signin record",
        "GET /mfa/status",
        "POST /mfa/policies | | Create an MFA policy",
        "POST /newsletter/sign-up | | Sign up for the newsletter",
        "POST /devices/register | | | serial",
        "POST /shares | | Share a file | path password",
        "POST /users/{id}/logout",
        "GET /logout-url",
        "GET /a | | 查询登录日志",
        "POST /a | | 退出群聊",
        "POST /a | | 상품 등록 | name price",
        "POST /a | | Cadastrar produto | nome",
        "DELETE /sessions/{id}",
        "POST /token/revoke | | | token_id",
    ] {
        assert_eq!(credential_operation(&api(), &operation(row)), None, "{row}");
    }
}

#[test]
fn schemas_that_loop_are_read_to_an_end() {
    for name in ["Loop", "Tree"] {
        let mut operation = operation("GET /things");
        operation.replies[0].contents = contents(schema(json!({"$ref": name})));
        assert_eq!(credential_operation(&api(), &operation), None);
    }
}

#[test]
fn only_the_callers_own_credential_is_a_credential_parameter() {
    use Location::{Header, Path, Query};
    for (name, location, description, expected) in [
        ("Authorization", Some(Header), "", true),
        ("X-Shop-Key", Some(Header), "", true),
        ("X-Idempotency-Key", Some(Header), "", false),
        ("apiKey", Some(Query), "", true),
        ("key", Some(Query), "The API key of your project.", true),
        ("key", Some(Query), "", false),
        ("token", Some(Query), "From the invitation mail.", false),
        ("next_token", Some(Query), "", false),
        ("new_password", Some(Query), "", false),
        ("api_key", Some(Path), "", false),
        ("api_key", Some(Path), "Your API key.", true),
        ("token", None, "Authenticates the request.", true),
        ("serviceKey", Some(Query), "포털에서 발급받은 인증키", true),
        ("sig", Some(Query), "访问令牌", true),
        ("clave", Some(Query), "Su clave de API.", true),
        ("clave", Some(Query), "La clave del producto.", false),
        ("mailer_api_key", None, "", false),
    ] {
        let schema = schema(json!({"type": "string", "description": description}));
        assert_eq!(
            is_credential_parameter(name, &schema, location),
            expected,
            "{name}: {description}"
        );
    }
}

#[test]
fn properties_are_judged_through_references_lists_and_unions() {
    let text = json!({"type": "string"});
    let either = json!({"anyOf": [{"$ref": "Tree"}, text]});
    for (name, value, class) in [
        (
            "seals",
            json!({"type": "array", "items": {"$ref": "Seal"}}),
            Some(Class::Secret),
        ),
        (
            "seal",
            json!({"$ref": "Seal", "description": "Its colour."}),
            None,
        ),
        ("password", either.clone(), Some(Class::Secret)),
        ("password", json!({"$ref": "Loop"}), Some(Class::Secret)),
        ("password", json!({"$ref": "Tree"}), None),
        ("bank_account", either, None),
        (
            "secrets",
            json!({"type": "object", "additionalProperties": text}),
            Some(Class::Secret),
        ),
    ] {
        let found = judge_property(&api(), "", name, &schema(value.clone()));
        assert_eq!(found.map(|found| found.class), class, "{name}: {value}");
    }
}
