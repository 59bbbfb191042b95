use super::Class::{Personal, Regulated, Secret};
use super::*;
use crate::words::glossary::to_english;
use crate::words::packed::{Word, words};

fn by_name(path: &str, kind: Kind) -> Option<Class> {
    let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
    judge_name(name, parent, kind).map(|found| found.class)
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
            UserToken.key AccessTokenList.tokens api_key_live tls_client_key \
            mapboxKey google_maps_key device_code one_time_code smsCode .dockerconfigjson \
            client-key-data service_account_json presigned_url password_reset_link pg_pass dbpw \
            MAILER_PASS auth.client_token Source.token Cookie",
        ),
        (
            Some(Regulated),
            "cardNumber DebitCard.number cvv2 payee_iban BankDetails.account_number \
            socialSecurityNumber passport_no Employee.tax_id drivers_license Loan.account_number \
            previousAccountNumber cpfNumber codice_fiscale idCardNo Employee.rfc tax_file_number",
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
            client_key is_live secretKeyRef secretKeyRef.key imagePullSecrets recaptcha_site_key \
            stripe_publishable_key commit_signing_keys boarding_pass login_url Device.code \
            Address.pin_code rfc ledger_account_number client_token paging_cookie",
        ),
    ];
    for (class, paths) in cases {
        for path in paths.split_whitespace() {
            assert_eq!(by_name(path, Kind::Text), class, "{path}");
        }
    }
}

#[test]
fn names_are_read_in_other_languages() {
    let cases = [
        (
            Some(Secret),
            "密码 用戶密碼 访问令牌 私钥 短信验证码 mima dbMima パスワード APIキー 暗証番号 비밀번호 인증키 \
            액세스_토큰 contraseña claveSecreta token_de_acceso clave_api senha db_senha senhaAtual \
            chave_privada kennwort Benutzerpasswort apiSchluessel Zugriffstoken motDePasse mdp \
            jeton_acces clé_privée пароль новый_пароль ключ_доступа",
        ),
        (
            Some(Regulated),
            "身份证号 银行卡号 口座番号 マイナンバー 주민등록번호 계좌번호 numero_tarjeta numeroCartao \
            Kreditkartennummer kontonummer steuerIdNr numero_securite_sociale номер_карты снилс \
            Tarjeta.numero",
        ),
        (
            None,
            "密码策略 密码强度 是否设置密码 令牌数量 分页令牌 公钥 主键 关键字 密钥名称 パスワードポリシー \
            パスワード有無 トークン数 公開鍵 主キー キーワード 비밀번호_설정_여부 공개키 기본키 다음_페이지_토큰 \
            politica_contraseña tiene_contrasena clave_publica clave_primaria palabra_clave \
            token_pagina cantidad_tokens tipo_token data_senha senha_validade chave_publica \
            Passwortrichtlinie passwortGesetzt Seitentoken Primärschlüssel öffentlicherSchlüssel \
            longueur_mot_de_passe cle_publique политика_паролей открытый_ключ количество_токенов \
            токен_страницы",
        ),
    ];
    let mut wrong = Vec::new();
    for (class, paths) in cases {
        let paths = paths.split_whitespace();
        wrong.extend(paths.filter(|path| by_name(path, Kind::Text) != class));
    }
    assert_eq!(wrong, [""; 0]);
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
fn pairs_are_known_by_their_members() {
    assert!(
        [
            "name",
            "Key",
            "ParameterKey",
            "header",
            "http-equiv",
            "nombre"
        ]
        .into_iter()
        .all(is_pair_name)
    );
    assert!(
        [
            "value",
            "Values",
            "ParameterValue",
            "valueString",
            "content",
            "valor"
        ]
        .into_iter()
        .all(is_pair_value)
    );
    assert!(!is_pair_name("value") && !is_pair_value("valueFrom"));
}

#[test]
fn a_page_token_is_an_opaque_value_under_a_paging_name() {
    let cursor = "cGFzc3dvcmQ9YWJjO2lkPTc+Pw==";
    for name in [
        "nextPageToken",
        "endCursor",
        "after",
        "$skiptoken",
        "page_info",
        "分页令牌",
    ] {
        assert!(is_page_token(name, cursor), "{name}");
    }
    for name in ["content", "page_content", "next_password", "token"] {
        assert!(!is_page_token(name, cursor), "{name}");
    }
    assert!(!is_page_token("next", "password=hunter2hunter2"));
    let issued = format!("ghp_{}", "a1B2c3".repeat(6));
    assert!(!is_page_token("before", &issued));
}

#[test]
fn the_quick_test_for_paging_names_passes_every_one() {
    for name in vocabulary::PLACE_WORDS.split_whitespace() {
        assert!(is_page_token(name, "c2Vjb25kLXBhZ2U"), "{name}");
    }
}

#[test]
fn no_english_word_of_the_rules_is_taken_for_a_foreign_one() {
    for rule in vocabulary::RULES {
        let lists = [rule.heads, rule.after, rule.with, rule.within];
        for word in lists.iter().flat_map(|list| list.split_whitespace()) {
            assert_eq!(to_english(word), word);
        }
    }
}
