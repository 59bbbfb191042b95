use proptest::prelude::*;

use super::to_english;

#[test]
fn phrases_come_out_in_english_order() {
    for (text, english) in [
        ("Política de contraseñas", "password policy"),
        ("Crear una clave de API", "create api key"),
        ("Su clave de API.", "your api key ."),
        ("senha_usuario", "user password"),
        ("usuarioSenha", "user password"),
        ("Réinitialiser le mot de passe", "reset password"),
        ("Jeton d’accès, pour l'API", "access token , for api"),
        ("Das Passwort des Benutzers", "user password"),
        ("Zugriffsschluessel", "access key"),
        ("Kennwortrichtlinie", "password policy"),
        ("Секретный ключ доступа", "secret access key"),
        ("Сброс пароля", "reset password"),
        ("用户登录", "user login"),
        ("用戶是否設置密碼", "whether user set password"),
        ("ＡＰＩキーを削除します。", "api key delete ."),
        ("비밀 번호 변경", "password update"),
        ("yonghumima", "user password"),
    ] {
        assert_eq!(to_english(text), english, "{text}");
    }
}

#[test]
fn english_comes_back_as_it_is() {
    for text in [
        "The user’s résumé, de facto a PDF",
        "Data for the registrar, as a modifier",
        "passwordPolicy",
        "Access to listen for signatures",
        "The data of the Banco Azul account",
    ] {
        assert_eq!(to_english(text), text);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_kept_or_becomes_ascii(text in "(\\PC|密码|senha|пароля| de |Schlüssel| ){0,12}") {
        let english = to_english(&text);
        prop_assert!(english == text || english.is_ascii());
    }
}
