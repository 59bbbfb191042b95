//! `--ca-file` and `--client-cert` against real TLS on loopback.

use std::sync::Arc;

use openapi2mcp_tests::{Api, Call, Project, json};
use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use rustls::crypto::CryptoProvider;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

#[allow(
    deprecated,
    reason = "a stand-in on loopback needs no post-quantum key exchange"
)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    fn issue(&self, host: &str) -> (Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new([host.to_owned()]).unwrap();
        (params.signed_by(&key, &self.0).unwrap(), key)
    }

    /// An API with a certificate for `host`, which may demand a certificate from `clients`.
    fn api(&self, host: &str, clients: Option<&Self>) -> Api {
        let provider = provider();
        let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |clients| {
            let mut roots = RootCertStore::empty();
            roots.add(clients.0.der().clone()).unwrap();
            WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider.clone())
                .build()
                .unwrap()
        });
        let (certificate, key) = self.issue(host);
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(verifier);
        Api::start_tls(
            config
                .with_single_cert(vec![certificate.into()], key.into())
                .unwrap(),
        )
    }

    fn client_pem(&self) -> String {
        let (certificate, key) = self.issue("desk.test");
        certificate.pem() + &key.serialize_pem()
    }
}

fn library(api: &Api) -> Project {
    Project::new("POST /loans as lend:").flags(&["--base-url", &api.url])
}

fn trusting(api: &Api, pem: &str) -> Project {
    library(api)
        .bytes("ca.pem", pem)
        .flags(&["--ca-file", "ca.pem"])
}

fn lend(project: Project) -> Call {
    project.serve().call("lend", json!({}))
}

#[test]
fn a_private_authority_is_trusted_only_through_the_ca_file() {
    let (own, stranger) = (Authority::new("Own"), Authority::new("Stranger"));
    let api = own.api("127.0.0.1", None);
    lend(library(&api)).assert_fails(&["certificate"]);
    lend(trusting(&api, &stranger.0.pem())).assert_fails(&["signed by nobody", "--ca-file"]);
    assert!(api.take_requests().is_empty());
    assert_eq!(
        lend(trusting(&api, &(stranger.0.pem() + &own.0.pem()))).data(),
        json!({})
    );
    assert_eq!(api.take_requests()[0].line(), "POST /loans");
}

#[test]
fn a_trusted_certificate_for_another_host_is_refused() {
    let own = Authority::new("Own");
    let api = own.api("catalog.test", None);
    lend(trusting(&api, &own.0.pem())).assert_fails(&["certificate"]);
    assert!(api.take_requests().is_empty());
}

/// An API whose certificate is its own authority, as `openssl req -x509` makes it.
fn self_signed(common_name: &str, names: &[&str], years: [i32; 2]) -> (Api, String) {
    let names: Vec<_> = names.iter().map(|name| name.to_string()).collect();
    let mut params = CertificateParams::new(names).unwrap();
    params
        .distinguished_name
        .push(DnType::CommonName, common_name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    [params.not_before, params.not_after] = years.map(|year| rcgen::date_time_ymd(year, 1, 1));
    let key = KeyPair::generate().unwrap();
    let certificate = params.self_signed(&key).unwrap();
    let config = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key.into());
    (Api::start_tls(config.unwrap()), certificate.pem())
}

#[test]
fn a_self_signed_certificate_is_trusted_for_its_own_name_and_dates() {
    const HERE: &str = "127.0.0.1";
    const NOW: [i32; 2] = [2000, 4000];
    for (common_name, names, years, fault) in [
        ("Desk", &[HERE][..], NOW, None),
        (HERE, &[], NOW, None),
        ("127.0.0.10", &[], NOW, Some("not for the name 127.0.0.1")),
        (
            HERE,
            &["catalog.test"],
            NOW,
            Some("not for the name 127.0.0.1"),
        ),
        (HERE, &[HERE], [2000, 2001], Some("expired at 2001-01-01")),
        (HERE, &[], [3000, 4000], Some("not valid before 3000-01-01")),
    ] {
        let (api, pem) = self_signed(common_name, names, years);
        let call = lend(trusting(&api, &pem));
        if let Some(words) = fault {
            call.assert_fails(&[words]);
        } else {
            call.result();
        }
        assert_eq!(api.take_requests().is_empty(), fault.is_some());
    }
    let ((api, _), (_, look_alike)) = (
        self_signed(HERE, &[HERE], NOW),
        self_signed(HERE, &[HERE], NOW),
    );
    lend(trusting(&api, &look_alike)).assert_fails(&["self-signed", "--ca-file"]);
    assert!(api.take_requests().is_empty());
}

#[test]
fn the_client_certificate_is_presented() {
    let (own, clients) = (Authority::new("Own"), Authority::new("Clients"));
    let api = own.api("127.0.0.1", Some(&clients));
    let presenting = |pem: String| {
        trusting(&api, &own.0.pem())
            .bytes("me.pem", pem)
            .flags(&["--client-cert", "me.pem"])
    };
    lend(trusting(&api, &own.0.pem())).assert_fails(&[]);
    lend(presenting(own.client_pem())).assert_fails(&[]);
    assert!(api.take_requests().is_empty());
    assert_eq!(lend(presenting(clients.client_pem())).data(), json!({}));
}

#[test]
fn a_file_that_is_not_what_its_flag_needs_stops_the_server() {
    let project = Project::new("POST /loans as lend:")
        .file("notes.pem", "No PEM here.")
        .bytes("keyless.pem", Authority::new("Own").0.pem());
    for (flag, file) in [
        ("--ca-file", "absent.pem"),
        ("--ca-file", "notes.pem"),
        ("--client-cert", "notes.pem"),
        ("--client-cert", "keyless.pem"),
    ] {
        project.clone().flags(&[flag, file]).assert_refused(&[file]);
    }
}
