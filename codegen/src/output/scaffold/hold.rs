//! Lets runs in one folder take turns. The system locks the folder itself, so there is no file to
//! leave behind, and the lock ends with its process.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::paths;
use crate::output::mark::checksum;

/// Until it is dropped, no other run writes in the folder.
pub(super) struct Hold {
    /// The folders that were made for it, innermost first.
    made: Vec<PathBuf>,
    _locked: File,
}

#[derive(Clone, Copy)]
enum Access {
    Read,
    Write,
}

impl Hold {
    /// Makes the folder if it must, and removes it again if it stays empty.
    pub fn to_write(folder: &Path, on_wait: &dyn Fn()) -> io::Result<Self> {
        loop {
            let absent = folder.ancestors().take_while(|folder| !folder.exists());
            let made = absent.map(Path::to_owned).collect();
            fs::create_dir_all(folder)?;
            if let Some(locked) = lock(folder, Access::Write, on_wait)? {
                return Ok(Self {
                    made,
                    _locked: locked,
                });
            }
        }
    }

    /// `None` if there is no such folder.
    pub fn to_read(folder: &Path, on_wait: &dyn Fn()) -> io::Result<Option<Self>> {
        while folder.is_dir() {
            if let Some(locked) = lock(folder, Access::Read, on_wait)? {
                return Ok(Some(Self {
                    made: Vec::new(),
                    _locked: locked,
                }));
            }
        }
        Ok(None)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let _ = self.made.iter().try_for_each(fs::remove_dir);
    }
}

/// `None` if the folder went away meanwhile, as it does when a first run fails.
fn lock(folder: &Path, access: Access, on_wait: &dyn Fn()) -> io::Result<Option<File>> {
    match File::open(folder).and_then(|file| wait_for(file, access, on_wait)) {
        Ok(file) if is_at(&file, folder) => Ok(Some(file)),
        Ok(_) => Ok(None),
        Err(error) if error.kind() == ErrorKind::NotFound && folder != Path::new("") => Ok(None),
        // Windows and some network file systems lock only files.
        Err(_) => {
            let sum = checksum([paths::resolve(folder).as_os_str().as_encoded_bytes()]);
            let path = std::env::temp_dir().join(format!("openapi2mcp-{sum}.lock"));
            let file = File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(path)?;
            wait_for(file, access, on_wait).map(Some)
        }
    }
}

fn wait_for(file: File, access: Access, on_wait: &dyn Fn()) -> io::Result<File> {
    let attempt = match access {
        Access::Read => file.try_lock_shared(),
        Access::Write => file.try_lock(),
    };
    match attempt {
        Ok(()) => return Ok(file),
        Err(TryLockError::Error(error)) => return Err(error),
        Err(TryLockError::WouldBlock) => on_wait(),
    }
    match access {
        Access::Read => file.lock_shared()?,
        Access::Write => file.lock()?,
    }
    Ok(file)
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    match (file.metadata(), path.metadata()) {
        (Ok(open), Ok(named)) => (open.dev(), open.ino()) == (named.dev(), named.ino()),
        _ => false,
    }
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> bool {
    path.exists()
}
