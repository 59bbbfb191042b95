//! Which certificates are trusted, and TLS errors in plain words.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    AlertDescription, CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore,
    SignatureScheme,
};
use rustls_platform_verifier::Verifier;

use crate::settings::Settings;

type Certificates = Vec<CertificateDer<'static>>;

/// What `--ca-file` and `--client-cert` hold.
pub(super) struct Tls {
    trusted: Certificates,
    identity: Option<(Certificates, PrivateKeyDer<'static>)>,
}

impl Tls {
    pub fn read(settings: &Settings) -> Result<Self, String> {
        let trusted = match &settings.ca_file {
            Some(path) => certificates(&read("--ca-file", path)?).ok_or_else(|| {
                let path = path.display();
                format!("--ca-file: {path} holds no certificate in PEM form")
            })?,
            None => Vec::new(),
        };
        let identity = settings.client_cert.as_deref().map(read_identity);
        Ok(Self {
            trusted,
            identity: identity.transpose()?,
        })
    }

    /// Loads the system's certificates, which takes a while. A provider must be installed.
    pub fn config(&self) -> Result<ClientConfig, Error> {
        let provider = CryptoProvider::get_default().cloned();
        let provider = provider.ok_or_else(|| Error::General("no provider".to_owned()))?;
        let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_safe_default_protocol_versions()?;
        let system = Verifier::new_with_extra_roots(self.trusted.clone(), Arc::clone(&provider));
        let judge = Judge {
            // A system with no certificates of its own can still reach `http://` hosts.
            system: if self.trusted.is_empty() {
                system.ok()
            } else {
                Some(system?)
            },
            trusted: self.trusted.clone(),
            provider,
        };
        let builder = builder
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(judge));
        let mut config = match &self.identity {
            Some((chain, key)) => builder.with_client_auth_cert(chain.clone(), key.clone_key())?,
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(config)
    }
}

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds five times as fast as aws-lc-rs"
)]
pub(super) fn install_provider() {
    // This fails only if the program has chosen a provider already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// For a peer that is no API: the same certificates are trusted, and none is presented.
pub(crate) fn trust(settings: &Settings) -> Result<ClientConfig, String> {
    install_provider();
    let tls = Tls {
        identity: None,
        ..Tls::read(settings)?
    };
    let mut config = tls
        .config()
        .map_err(|error| format!("cannot use TLS: {error}"))?;
    config.alpn_protocols.clear();
    Ok(config)
}

fn read_identity(path: &Path) -> Result<(Certificates, PrivateKeyDer<'static>), String> {
    let pem = read("--client-cert", path)?;
    match (certificates(&pem), PrivateKeyDer::from_pem_slice(&pem)) {
        (Some(chain), Ok(key)) => Ok((chain, key)),
        _ => Err(format!(
            "--client-cert: {} holds no certificate with its key in PEM form",
            path.display()
        )),
    }
}

fn certificates(pem: &[u8]) -> Option<Certificates> {
    let found: Result<Certificates, _> = CertificateDer::pem_slice_iter(pem).collect();
    found.ok().filter(|found| !found.is_empty())
}

fn read(flag: &str, path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("{flag}: cannot read {}: {error}", path.display()))
}

/// The system's rules, and also a server's own certificate if `--ca-file` holds that very one.
#[derive(Debug)]
struct Judge {
    system: Option<Verifier>,
    trusted: Certificates,
    provider: Arc<CryptoProvider>,
}

impl Judge {
    fn verify_trusted(
        &self,
        certificate: &CertificateDer<'_>,
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        let (nobody, algorithms) = (
            RootCertStore::empty(),
            self.provider.signature_verification_algorithms.all,
        );
        // webpki checks the dates first, so either of these two errors shows that they hold.
        match verify_server_cert_signed_by_trust_anchor(&parsed, &nobody, &[], now, algorithms) {
            Err(Error::InvalidCertificate(CertificateError::UnknownIssuer)) | Ok(()) => {}
            Err(error) if cause(&error) == Some(&webpki::Error::CaUsedAsEndEntity) => {}
            Err(error) => return Err(error),
        }
        match verify_server_name(&parsed, name) {
            // `openssl req -x509` writes only a common name, unless it is told otherwise.
            Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext {
                presented,
                ..
            })) if presented.is_empty() && has_common_name(certificate, &name.to_str()) => Ok(()),
            verdict => verdict,
        }
    }
}

fn has_common_name(certificate: &CertificateDer<'_>, host: &str) -> bool {
    /// The identifier 2.5.4.3 in DER. A string's type, its length and its bytes follow.
    const COMMON_NAME: &[u8] = &[0x06, 0x03, 0x55, 0x04, 0x03];
    let Ok(certificate) = webpki::EndEntityCert::try_from(certificate) else {
        return false;
    };
    let subject = certificate.subject();
    memchr::memmem::find_iter(subject, COMMON_NAME).any(|start| {
        let [_, length, rest @ ..] = &subject[start + COMMON_NAME.len()..] else {
            return false;
        };
        rest.get(..usize::from(*length))
            .is_some_and(|name| name.eq_ignore_ascii_case(host.as_bytes()))
    })
}

impl ServerCertVerifier for Judge {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.trusted.iter().any(|own| own[..] == certificate[..]) {
            self.verify_trusted(certificate, name, now)?;
            return Ok(ServerCertVerified::assertion());
        }
        match &self.system {
            Some(system) => system.verify_server_cert(certificate, intermediates, name, ocsp, now),
            None => Err(CertificateError::UnknownIssuer.into()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls12_signature(message, certificate, signature, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls13_signature(message, certificate, signature, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let algorithms = &self.provider.signature_verification_algorithms;
        algorithms.supported_schemes()
    }
}

/// The reasons for which rustls has no name of its own.
fn cause(error: &Error) -> Option<&webpki::Error> {
    match error {
        Error::InvalidCertificate(CertificateError::Other(other)) => other.0.downcast_ref(),
        _ => None,
    }
}

/// `None` for an error that is not about TLS.
pub(super) fn explain(mut error: &(dyn std::error::Error + 'static)) -> Option<String> {
    // An I/O error's `source` skips the error that it wraps.
    while let Some(outer) = error.downcast_ref::<std::io::Error>() {
        error = outer.get_ref()?;
        if outer.kind() == std::io::ErrorKind::UnexpectedEof && error.to_string().contains("TLS") {
            return Some("it hung up without ending TLS, so the reply may be cut".to_owned());
        }
    }
    let error = error.downcast_ref::<Error>()?;
    let text = match (error, cause(error)) {
        (_, Some(webpki::Error::CaUsedAsEndEntity)) => {
            "its certificate is self-signed; to trust it, give it with --ca-file"
        }
        (_, Some(webpki::Error::UnsupportedCertVersion)) => {
            "its certificate is of X.509 version 1; make a new one with a subjectAltName"
        }
        (Error::InvalidCertificate(fault), None) => return Some(explain_certificate(fault)),
        (
            Error::AlertReceived(
                AlertDescription::CertificateRequired
                | AlertDescription::BadCertificate
                | AlertDescription::CertificateExpired
                | AlertDescription::CertificateUnknown
                | AlertDescription::UnknownCA,
            ),
            _,
        ) => "it wants a client certificate that it trusts; give one with --client-cert",
        (Error::AlertReceived(AlertDescription::HandshakeFailure), _) => {
            "it refused the TLS handshake; it may want --client-cert, or have only old ciphers"
        }
        (
            Error::AlertReceived(AlertDescription::ProtocolVersion) | Error::PeerIncompatible(_),
            _,
        ) => "it speaks neither TLS 1.2 nor 1.3 in a way that is safe today",
        (Error::InvalidMessage(_), _) => "it does not speak TLS; its URL may need http://",
        _ => return Some(format!("TLS failed ({error})")),
    };
    Some(text.to_owned())
}

fn explain_certificate(fault: &CertificateError) -> String {
    use CertificateError::*;

    let what = match fault {
        UnknownIssuer | BadSignature => "is signed by nobody that this machine trusts; \
             give its authority, or the certificate itself, with --ca-file"
            .to_owned(),
        ExpiredContext { not_after, .. } => format!("expired at {}", date(*not_after)),
        Expired => "has expired".to_owned(),
        NotValidYetContext { not_before, .. } => {
            format!("is not valid before {}", date(*not_before))
        }
        NotValidYet => "is not valid yet".to_owned(),
        NotValidForNameContext { expected, .. } => format!(
            "is not for the name {}; use a name in its subjectAltName",
            expected.to_str()
        ),
        NotValidForName => "is for another name".to_owned(),
        Revoked => "has been revoked".to_owned(),
        other => format!("cannot be used ({other})"),
    };
    format!("its certificate {what}")
}

fn date(time: UnixTime) -> String {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(time.as_secs());
    humantime::format_rfc3339_seconds(time).to_string()
}
