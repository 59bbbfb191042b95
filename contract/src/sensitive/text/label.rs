//! A name in text that tells of a secret, and how surely. The entry point is [`Label::of`].

use crate::sensitive::name::read_name;
use crate::sensitive::vocabulary::Verdict;
use crate::sensitive::{Class, Kind, judge_name};

#[derive(Clone, Copy)]
pub(super) struct Label<'a> {
    pub name: &'a str,
    /// Whether even a plain word is a secret here, as under `password` but not under `token`.
    pub is_certain: bool,
    pub is_regulated: bool,
}

impl<'a> Label<'a> {
    pub fn of(name: &'a str) -> Option<Self> {
        let label = Self::doubtful(name);
        let Some(finding) = judge_name(name, "", Kind::Text) else {
            // Programs use these for a password more often than the fields of an API do.
            return match name {
                "pw" | "PW" => Some(Self {
                    is_certain: true,
                    ..label
                }),
                "pass" | "PASS" | "requirepass" | "_auth" => Some(label),
                _ => None,
            };
        };
        match finding.class {
            Class::Personal => None,
            Class::Regulated => Some(Self {
                is_regulated: true,
                ..label
            }),
            Class::Secret => {
                let is_certain = matches!(read_name(name, ""), Verdict::Certain(_))
                    || Some(finding) == judge_name("password", "", Kind::Text);
                Some(Self {
                    is_certain,
                    ..label
                })
            }
        }
    }

    pub fn doubtful(name: &'a str) -> Self {
        Self {
            name,
            is_certain: false,
            is_regulated: false,
        }
    }

    /// Whether a value of this kind is sensitive under the name.
    pub fn admits(self, kind: Kind) -> bool {
        judge_name(self.name, "", kind).is_some()
    }

    /// Whether the name is written as a variable of the environment is.
    pub fn is_capitals(self) -> bool {
        self.name.is_ascii() && !self.name.bytes().any(|byte| byte.is_ascii_lowercase())
    }
}
