//! Signed JWTs (RFC 7519): [`Token::parse`], then [`Token::claims`] with the issuer's keys.
//!
//! Only public-key algorithms exist here, and nothing in a token says where its key comes from.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD_INDIFFERENT as BASE64;
use ring::signature::{
    self, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm,
};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

/// Seconds by which the issuer's clock may be ahead. Expiry gets no such grace.
const CLOCK_SKEW: f64 = 60.0;

pub(super) struct Token<'a> {
    header: Header,
    algorithm: Algorithm,
    /// The header and the payload, as they were signed.
    signed: &'a str,
    payload: &'a str,
    signature: Vec<u8>,
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    kid: Option<String>,
    typ: Option<String>,
    crit: Option<IgnoredAny>,
}

enum Algorithm {
    Rsa(&'static RsaParameters),
    Curve(&'static str, &'static dyn VerificationAlgorithm),
}

/// A public key of a JWKS (RFC 7517).
pub(super) struct Key {
    id: Option<String>,
    algorithm: Option<String>,
    material: Material,
}

enum Material {
    Rsa(RsaPublicKeyComponents<Vec<u8>>),
    Curve(String, Vec<u8>),
}

impl Key {
    /// `None` for a key that is not for signatures, or of a kind that is not known.
    pub fn from_jwk(jwk: &Value) -> Option<Self> {
        let text = |name: &str| jwk[name].as_str().map(str::to_owned);
        let bytes = |name: &str| BASE64.decode(jwk[name].as_str()?).ok();
        // Some issuers write a sign byte, which ring refuses.
        let integer = |name| {
            Some(
                bytes(name)?
                    .into_iter()
                    .skip_while(|&byte| byte == 0)
                    .collect(),
            )
        };
        let material = match jwk["kty"].as_str()? {
            "RSA" => Material::Rsa(RsaPublicKeyComponents {
                n: integer("n")?,
                e: integer("e")?,
            }),
            "EC" => Material::Curve(text("crv")?, [vec![4], bytes("x")?, bytes("y")?].concat()),
            "OKP" => Material::Curve(text("crv")?, bytes("x")?),
            _ => return None,
        };
        let key = Self {
            id: text("kid"),
            algorithm: text("alg"),
            material,
        };
        text("use")
            .is_none_or(|purpose| purpose == "sig")
            .then_some(key)
    }
}

impl<'a> Token<'a> {
    /// An error here and below completes "The token ...".
    pub fn parse(text: &'a str) -> Result<Self, &'static str> {
        let split = || {
            let (signed, signature) = text.rsplit_once('.')?;
            let (header, payload) = signed.split_once('.')?;
            let header: Header = serde_json::from_slice(&BASE64.decode(header).ok()?).ok()?;
            Some((header, signed, payload, BASE64.decode(signature).ok()?))
        };
        let (header, signed, payload, signature) = split().ok_or("is no JWT")?;
        if !header.typ.as_deref().is_none_or(may_be_access_token) {
            return Err("is typed as something else than an access token");
        }
        let algorithm = match &*header.alg {
            _ if header.crit.is_some() => return Err("needs an extension that is not supported"),
            "RS256" => Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
            "RS384" => Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA384),
            "RS512" => Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA512),
            "PS256" => Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA256),
            "PS384" => Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA384),
            "PS512" => Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA512),
            "ES256" => Algorithm::Curve("P-256", &signature::ECDSA_P256_SHA256_FIXED),
            "ES384" => Algorithm::Curve("P-384", &signature::ECDSA_P384_SHA384_FIXED),
            "EdDSA" | "Ed25519" => Algorithm::Curve("Ed25519", &signature::ED25519),
            _ => return Err("is not signed with an accepted algorithm"),
        };
        Ok(Self {
            header,
            algorithm,
            signed,
            payload,
            signature,
        })
    }

    /// The claims, if one of `keys` signed them.
    pub fn claims(&self, keys: &[Key]) -> Option<Map<String, Value>> {
        keys.iter().find(|key| self.is_signed_by(key))?;
        serde_json::from_slice(&BASE64.decode(self.payload).ok()?).ok()
    }

    fn is_signed_by(&self, key: &Key) -> bool {
        let is_named = self.header.kid.is_none() || key.id == self.header.kid;
        let is_meant = key
            .algorithm
            .as_ref()
            .is_none_or(|own| *own == self.header.alg);
        let (signed, signature) = (self.signed.as_bytes(), &self.signature);
        match (&self.algorithm, &key.material) {
            _ if !is_named || !is_meant => false,
            (Algorithm::Rsa(padding), Material::Rsa(key)) => {
                key.verify(padding, signed, signature).is_ok()
            }
            (Algorithm::Curve(wanted, algorithm), Material::Curve(curve, point))
                if curve == wanted =>
            {
                UnparsedPublicKey::new(*algorithm, point)
                    .verify(signed, signature)
                    .is_ok()
            }
            _ => false,
        }
    }
}

/// An issuer signs other things with the same keys (RFC 8725, section 3.11). RFC 9068 wants
/// `at+jwt`, but most issuers still write the general type.
fn may_be_access_token(media_type: &str) -> bool {
    let media_type = media_type.to_ascii_lowercase();
    let subtype = media_type.strip_prefix("application/");
    matches!(subtype.unwrap_or(&media_type), "at+jwt" | "jwt" | "jose")
}

/// Whether signed claims are meant for this server at `now`, in seconds since 1970.
pub(super) fn check(
    claims: &Map<String, Value>,
    issuer: &str,
    own: &[String],
    now: f64,
) -> Result<(), &'static str> {
    if claims.get("iss").and_then(Value::as_str) != Some(issuer) {
        return Err("is from another issuer");
    }
    let audiences = match claims.get("aud") {
        Some(Value::Array(several)) => several.as_slice(),
        Some(one) => std::slice::from_ref(one),
        None => &[],
    };
    if !audiences
        .iter()
        .any(|named| own.iter().any(|own| named == own))
    {
        return Err("is for another audience");
    }
    let Some(Value::Number(expiry)) = claims.get("exp") else {
        return Err("has no expiry");
    };
    if expiry.as_f64().is_none_or(|end| now >= end) {
        return Err("has expired");
    }
    if let Some(start) = claims.get("nbf")
        && start.as_f64().is_none_or(|start| start > now + CLOCK_SKEW)
    {
        return Err("is not valid yet");
    }
    // A logout token need not be typed, but it has this claim (RFC 8417).
    if claims.get("events").is_some_and(Value::is_object) {
        return Err("tells of an event, and is no access token");
    }
    // Taking it as a bearer token would undo the binding that its issuer asked for.
    if claims.get("cnf").is_some_and(|binding| !binding.is_null()) {
        return Err("is bound to a key, which is not supported");
    }
    Ok(())
}
