//! The file in which `login` leaves one credential's tokens, in the user's own state folder.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::{BaseStrategy, choose_base_strategy};
use openapi2mcp_contract::Credential;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, sleep};
use url::Url;

use crate::upstream::credentials::renewal::digest;

const VERSION: u64 = 1;

/// The file's content. It is a stored format: see docs/signing-in.md.
#[derive(Deserialize, Serialize)]
pub(super) struct Stored {
    /// Tells one `login` from the next, through every renewal.
    pub login: String,
    pub client_id: String,
    /// The refresh token goes nowhere else.
    pub token_url: String,
    pub access_token: String,
    /// In seconds since 1970.
    pub expires_at: Option<u64>,
    pub refresh_token: Option<String>,
}

#[derive(Serialize)]
struct Versioned<'a> {
    version: u64,
    /// For a person who looks into the folder.
    api: &'a str,
    #[serde(flatten)]
    stored: &'a Stored,
}

pub(super) struct TokenFile {
    pub path: PathBuf,
    api: String,
}

/// The right to change the file, among all processes.
pub(super) struct Locked<'a> {
    file: &'a TokenFile,
    _lock: File,
}

impl TokenFile {
    /// The API's origin is part of the name, so a server of the same name for another API, or
    /// another instance of it, never gets these tokens.
    pub fn locate(credential: &Credential, api: &Url) -> Option<Self> {
        let folders = choose_base_strategy().ok()?;
        let folder = folders.state_dir().unwrap_or_else(|| folders.data_dir());
        let api = api.origin().ascii_serialization();
        let name = format!("{}-{}.json", credential.variable, &digest([&*api])[..22]);
        let path = folder.join("openapi2mcp").join("tokens").join(name);
        Some(Self { path, api })
    }

    /// A folder that cannot be read counts as empty: many servers run with no home of their own.
    pub fn read(&self) -> Result<Option<Stored>, String> {
        let Ok(bytes) = fs::read(&self.path) else {
            return Ok(None);
        };
        let path = self.path.display();
        // The parser's own error might quote a token.
        let content: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        match (content["version"].as_u64(), Stored::deserialize(&content)) {
            (Some(VERSION), Ok(stored)) => Ok(Some(stored)),
            (Some(version), _) if version > VERSION => Err(format!(
                "{path} is of version {version}, and this server reads version {VERSION}; \
                 upgrade it, or run"
            )),
            _ => Err(format!("{path} is not a file of tokens; run")),
        }
    }

    pub async fn lock(&self, deadline: Instant) -> Result<Locked<'_>, String> {
        let lock = self
            .open_lock()
            .map_err(|error| self.cannot_write(&error))?;
        loop {
            match lock.try_lock() {
                Ok(()) => {
                    return Ok(Locked {
                        file: self,
                        _lock: lock,
                    });
                }
                Err(TryLockError::Error(error)) => return Err(self.cannot_write(&error)),
                Err(TryLockError::WouldBlock) if Instant::now() >= deadline => {
                    let path = self.path.display();
                    return Err(format!("Another process does not let go of {path}."));
                }
                Err(TryLockError::WouldBlock) => sleep(Duration::from_millis(20)).await,
            }
        }
    }

    /// A file beside it is locked, since the file itself is replaced.
    fn open_lock(&self) -> io::Result<File> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        let parent = self.path.parent().unwrap_or(Path::new("."));
        folder.recursive(true).create(parent)?;
        private()
            .create(true)
            .open(self.path.with_extension("lock"))
    }

    fn cannot_write(&self, error: &io::Error) -> String {
        format!("{} cannot be written: {error}.", self.path.display())
    }
}

impl Locked<'_> {
    /// A reader sees the old file or the new one, and never a part.
    pub fn write(&self, stored: &Stored) -> Result<(), String> {
        self.replace(stored)
            .map_err(|error| self.file.cannot_write(&error))
    }

    fn replace(&self, stored: &Stored) -> io::Result<()> {
        let content = Versioned {
            version: VERSION,
            api: &self.file.api,
            stored,
        };
        let draft = self.draft();
        let _ = fs::remove_file(&draft);
        let mut file = private().create_new(true).open(&draft)?;
        writeln!(file, "{}", serde_json::to_string_pretty(&content)?)?;
        file.sync_all()?;
        fs::rename(draft, &self.file.path)
    }

    pub fn remove(&self) -> Result<(), String> {
        let _ = fs::remove_file(self.draft());
        match fs::remove_file(&self.file.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(self.file.cannot_write(&error))
            }
            _ => Ok(()),
        }
    }

    fn draft(&self) -> PathBuf {
        self.file.path.with_extension("new")
    }
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}
