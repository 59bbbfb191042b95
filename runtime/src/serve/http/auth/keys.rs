//! API keys: [`NewKey::run`] adds one to a file of hashes, and [`Keys::verify`] looks one up.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use clap::Args;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Denial;
use crate::caller::Caller;
use crate::state::random;
use crate::sync::lock;

/// Tells a key from a JWT, and lets secret scanners find one.
pub(super) const PREFIX: &str = "mcpk_";
const VERSION: u64 = 1;
const REREAD_AFTER: Duration = Duration::from_secs(1);

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct KeyFile {
    version: u64,
    keys: Vec<StoredKey>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct StoredKey {
    name: String,
    /// A key is 256 random bits, so a slow hash would add nothing.
    sha256: String,
    #[serde(default)]
    scopes: Vec<String>,
    #[serde(default)]
    claims: Map<String, Value>,
}

impl StoredKey {
    /// The key's hash, and its holder.
    fn into_caller(self) -> (String, Caller) {
        let caller = Caller {
            name: Some(format!("key:{}", self.name)),
            scopes: Some(self.scopes),
            claims: self.claims,
            ..Caller::default()
        };
        (self.sha256, caller)
    }
}

impl KeyFile {
    fn parse(text: &str) -> Result<Self, String> {
        let outline: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        if outline["version"] != VERSION {
            return Err(format!(
                "this server reads key files of `\"version\": {VERSION}`"
            ));
        }
        // serde's message would quote a key that was pasted in the wrong place.
        let file: Self = serde_json::from_str(text).map_err(|error| {
            format!(
                "line {}: expected `keys`, each with name, sha256, scopes and claims",
                error.line()
            )
        })?;
        let (mut names, mut hashes) = (HashSet::new(), HashSet::new());
        for StoredKey { name, sha256, .. } in &file.keys {
            if sha256.len() != 64
                || !sha256
                    .bytes()
                    .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
            {
                return Err(format!(
                    "the sha256 of `{name}` must be 64 lower-case hex digits"
                ));
            }
            if !names.insert(name) || !hashes.insert(sha256) {
                return Err(format!(
                    "`{name}` repeats the name or the hash of another key; remove one"
                ));
            }
        }
        Ok(file)
    }
}

fn hash(key: &str) -> String {
    digest(&SHA256, key.as_bytes())
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// The key file as it is now, so that adding or revoking a key needs no restart.
pub(super) struct Keys {
    path: PathBuf,
    loaded: Mutex<Loaded>,
}

struct Loaded {
    at: Instant,
    text: String,
    /// By hash. A broken file admits nobody, since its edit may have been a revocation.
    callers: Result<HashMap<String, Caller>, String>,
}

impl Keys {
    pub fn open(path: &Path) -> Result<Self, String> {
        let mut loaded = Loaded {
            at: Instant::now(),
            text: String::new(),
            callers: Err(String::new()),
        };
        loaded.reread(path);
        loaded.callers.as_ref().map_err(String::clone)?;
        Ok(Self {
            path: path.to_owned(),
            loaded: Mutex::new(loaded),
        })
    }

    pub fn verify(&self, key: &str) -> Result<Caller, Denial> {
        let hash = hash(key);
        let mut loaded = lock(&self.loaded);
        if loaded.at.elapsed() >= REREAD_AFTER {
            loaded.reread(&self.path);
            if let Err(problem) = &loaded.callers {
                tracing::error!("{problem}");
            }
        }
        let callers = loaded.callers.as_ref().map_err(|_| Denial::Undecided)?;
        callers
            .get(&hash)
            .cloned()
            .ok_or(Denial::Invalid("is no key of this server"))
    }
}

impl Loaded {
    fn reread(&mut self, path: &Path) {
        self.at = Instant::now();
        let file = match fs::read_to_string(path) {
            Ok(text) if text == self.text && self.callers.is_ok() => return,
            Ok(text) => {
                self.text = text;
                KeyFile::parse(&self.text)
            }
            Err(error) => Err(format!("{error}; the `key` command makes this file")),
        };
        self.callers = file
            .map(|file| file.keys.into_iter().map(StoredKey::into_caller).collect())
            .map_err(|problem| format!("--api-keys: {}: {problem}", path.display()));
    }
}

#[derive(Args, Clone, Debug)]
pub(crate) struct NewKey {
    /// Who the key is for, as the audit log will show it
    #[arg(value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    holder: String,
    /// The key file, which is made if it is missing
    #[arg(long, value_name = "FILE")]
    api_keys: PathBuf,
    /// A scope that the key holds
    #[arg(long, value_name = "SCOPE", value_delimiter = ',')]
    scope: Vec<String>,
    /// A claim that tools may pin an argument to
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_claim)]
    claim: Vec<(String, String)>,
}

impl NewKey {
    /// Stores the new key's hash, and gives the key.
    pub fn run(self) -> Result<String, String> {
        let bytes: [u8; 32] = random().map_err(|error| error.message)?;
        let key = format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(bytes));
        let path = fs::canonicalize(&self.api_keys).unwrap_or(self.api_keys);
        let claims = self
            .claim
            .into_iter()
            .map(|(name, value)| (name, value.into()))
            .collect();
        let entry = StoredKey {
            name: self.holder,
            sha256: hash(&key),
            scopes: self.scope,
            claims,
        };
        // The draft is also a lock: two commands at once cannot lose each other's key.
        let draft = path.with_added_extension("new");
        let file = File::create_new(&draft).map_err(|error| {
            let is_left = error.kind() == io::ErrorKind::AlreadyExists;
            let hint = if is_left {
                "; remove it if no other `key` command is running"
            } else {
                ""
            };
            format!("cannot make {}: {error}{hint}", draft.display())
        })?;
        write_with(entry, &path, file)
            .and_then(|()| fs::rename(&draft, &path))
            .map_err(|error| {
                let _ = fs::remove_file(&draft);
                format!("{}: {error}", path.display())
            })?;
        Ok(key)
    }
}

fn write_with(entry: StoredKey, path: &Path, mut draft: File) -> io::Result<()> {
    let mut file = match fs::read_to_string(path) {
        Ok(text) => {
            draft.set_permissions(fs::metadata(path)?.permissions())?;
            KeyFile::parse(&text).map_err(io::Error::other)?
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => KeyFile {
            version: VERSION,
            keys: Vec::new(),
        },
        Err(error) => return Err(error),
    };
    if file.keys.iter().any(|other| other.name == entry.name) {
        return Err(io::Error::other(format!(
            "`{}` has a key; remove it or choose another name",
            entry.name
        )));
    }
    file.keys.push(entry);
    writeln!(draft, "{}", serde_json::to_string_pretty(&file)?)?;
    draft.sync_all()
}

fn parse_claim(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => {
            Ok((name.into(), value.into()))
        }
        _ => Err("give a claim such as org_id=acme"),
    }
}
