//! Changing a crate on disk. [`Plan::new`] decides everything and touches nothing; [`Plan::apply`]
//! writes every file aside before it moves any into place.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::vendor;
use crate::Error;
use crate::output::lock;
use crate::output::mark::{self, Mark};

pub(super) const STAGING: &str = ".openapi2mcp-staging";
/// The time of a new vendored file: before any build, so that Cargo reuses one of equal source.
const LONG_AGO: Duration = Duration::from_secs(1_000_000_000);

/// By path in the crate.
#[derive(Default)]
pub(super) struct Files {
    pub generated: BTreeMap<String, Vec<u8>>,
    /// Written only where absent.
    pub users: BTreeMap<String, String>,
}

pub(super) struct Plan<'a> {
    folder: &'a Path,
    edits: Vec<Edit>,
}

/// `None` is no file.
struct Edit {
    path: PathBuf,
    old: Option<Vec<u8>>,
    new: Option<Vec<u8>>,
}

pub(super) fn refuse_foreign(folder: &Path) -> Result<(), Error> {
    const HELP: &str = "give --out a new or empty folder, or a crate that openapi2mcp generated";
    let mut entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Err(error) if error.kind() == ErrorKind::NotADirectory => {
            return Err(Error::at(folder, "this is not a folder", HELP));
        }
        entries => entries.map_err(|error| Error::io("read", folder, &error))?,
    };
    let is_ours = [lock::FILE, "src/tools/mod.rs", "README.md"]
        .iter()
        .any(|name| is_marked(&folder.join(name)))
        || folder.join(STAGING).exists();
    if is_ours || entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git")) {
        return Ok(());
    }
    Err(Error::at(
        folder,
        "this folder is not empty, and holds no generated crate",
        HELP,
    ))
}

fn is_marked(path: &Path) -> bool {
    fs::read(path).is_ok_and(|content| mark::read(&content) != Mark::Absent)
}

pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        content => content
            .map(Some)
            .map_err(|error| Error::io("read", path, &error)),
    }
}

impl<'a> Plan<'a> {
    pub fn new(folder: &'a Path, files: Files, force: bool) -> Result<Self, Error> {
        let wanted: HashSet<_> = files
            .generated
            .keys()
            .map(|name| folder.join(name))
            .collect();
        let mut edits = Vec::new();
        for (name, new) in files.generated {
            let path = folder.join(name);
            let old = read(&path)?;
            if !old.as_ref().is_some_and(|old| mark::same_text(old, &new)) {
                edits.push(Edit {
                    path,
                    old,
                    new: Some(new),
                });
            }
        }
        edits.extend(removals(folder, &wanted)?);
        if !force {
            refuse_lost_work(&edits)?;
        }
        for (name, text) in files.users {
            let path = folder.join(name);
            if path.symlink_metadata().is_err() {
                edits.push(Edit {
                    path,
                    old: None,
                    new: Some(text.into_bytes()),
                });
            }
        }
        // The lock goes last, so that the run after an interrupted one still reports every change.
        edits.sort_by_key(|edit| (edit.path.ends_with(lock::FILE), edit.new.is_none()));
        Ok(Self { folder, edits })
    }

    /// How many files are written, and how many removed.
    pub fn counts(&self) -> (usize, usize) {
        let written = self.edits.iter().filter(|edit| edit.new.is_some()).count();
        (written, self.edits.len() - written)
    }

    pub fn apply(self) -> Result<(), Error> {
        let staging = self.folder.join(STAGING);
        let _ = fs::remove_dir_all(&staging);
        if self.edits.is_empty() {
            return Ok(());
        }
        let outcome = self.stage(&staging).and_then(|()| self.commit(&staging));
        let _ = fs::remove_dir_all(&staging);
        outcome
    }

    fn stage(&self, staging: &Path) -> Result<(), Error> {
        // What a killed run leaves here stays out of git.
        fs::create_dir_all(staging)
            .and_then(|()| fs::write(staging.join(".gitignore"), "*\n"))
            .map_err(|error| Error::io("write in", self.folder, &error))?;
        let vendor = self.folder.join("vendor");
        for (number, edit) in self.edits.iter().enumerate() {
            let Some(content) = &edit.new else { continue };
            let is_backdated = edit.old.is_none() && edit.path.starts_with(&vendor);
            write_new(&staging.join(number.to_string()), content, is_backdated)
                .map_err(|error| Error::io("write", &edit.path, &error))?;
        }
        Ok(())
    }

    fn commit(&self, staging: &Path) -> Result<(), Error> {
        for (number, edit) in self.edits.iter().enumerate() {
            let outcome = match (&edit.new, edit.path.parent()) {
                (Some(_), Some(parent)) => fs::create_dir_all(parent)
                    .and_then(|()| fs::rename(staging.join(number.to_string()), &edit.path)),
                _ => self.remove(&edit.path),
            };
            if let Err(error) = outcome {
                for done in self.edits[..number].iter().rev() {
                    let _ = self.undo(done);
                }
                return Err(Error::io("replace", &edit.path, &error));
            }
        }
        Ok(())
    }

    fn undo(&self, edit: &Edit) -> io::Result<()> {
        let (Some(old), Some(parent)) = (&edit.old, edit.path.parent()) else {
            return self.remove(&edit.path);
        };
        fs::create_dir_all(parent).and_then(|()| fs::write(&edit.path, old))
    }

    /// Removes a file, and the folders that this leaves empty.
    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)?;
        let _ = path
            .ancestors()
            .skip(1)
            .take_while(|parent| *parent != self.folder)
            .try_for_each(fs::remove_dir);
        Ok(())
    }
}

/// Marked files that are no longer generated go. Any other file is the user's.
fn removals(folder: &Path, wanted: &HashSet<PathBuf>) -> Result<Vec<Edit>, Error> {
    let mut paths = files_under(&folder.join("src/tools"));
    for package in vendor::folders() {
        paths.extend(files_under(&folder.join(package)));
    }
    paths.retain(|path| !wanted.contains(path));
    let mut edits = Vec::new();
    for path in paths {
        if let Some(old) = read(&path)?
            && mark::read(&old) != Mark::Absent
        {
            edits.push(Edit {
                path,
                old: Some(old),
                new: None,
            });
        }
    }
    Ok(edits)
}

fn refuse_lost_work(edits: &[Edit]) -> Result<(), Error> {
    const HELP: &str = "move your change to the curation or to a file of your own, then pass --force to discard it";
    let edited = edits.iter().filter(|edit| edit.loses_work());
    Error::gather(
        edited.map(|edit| Error::at(&edit.path, "this generated file was edited by hand", HELP)),
    )
}

fn write_new(path: &Path, content: &[u8], is_backdated: bool) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(content)?;
    if is_backdated {
        file.set_modified(SystemTime::UNIX_EPOCH + LONG_AGO)?;
    }
    Ok(())
}

impl Edit {
    /// A file that cannot hold a mark, such as vendored data, is always the generator's.
    fn loses_work(&self) -> bool {
        let can_be_marked = self
            .new
            .as_ref()
            .is_none_or(|new| mark::read(new) != Mark::Absent);
        can_be_marked
            && self
                .old
                .as_ref()
                .is_some_and(|old| mark::read(old) != Mark::Intact)
    }
}

/// Follows no link, and skips the output of a build.
fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() && entry.file_name() != "target" => {
                files.extend(files_under(&entry.path()))
            }
            Ok(kind) if kind.is_file() => files.push(entry.path()),
            _ => {}
        }
    }
    files.sort();
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_midway_puts_the_old_files_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("a"), "old").unwrap();
        let generated = ["a", "b/new", "c/blocked"]
            .map(|name| (name.to_owned(), b"new".to_vec()))
            .into();
        let plan = Plan::new(
            folder.path(),
            Files {
                generated,
                ..Files::default()
            },
            false,
        )
        .unwrap();
        fs::write(path("c"), "in the way").unwrap();

        assert!(plan.apply().unwrap_err().to_string().contains("blocked"));
        assert_eq!(fs::read(path("a")).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
