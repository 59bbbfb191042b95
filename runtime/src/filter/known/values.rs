//! A set of byte strings that is searched for in linear time. It keeps only their hashes, since a
//! reply may withhold a million.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::RandomState;
use foldhash::{HashMap, HashSet};

use super::unescape::Unescaped;

/// The bytes by which the start of a value is known.
const START: usize = 8;
/// Lengths below this are tried for every start that passes the sieve.
const USUAL: usize = 128;
/// The places that are ruled out as starts together, one bit for each.
const BLOCK: usize = 64;
/// How many times over a text may be hashed in search of longer values.
const EFFORT: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Anywhere,
    /// Neither end is in the middle of a word.
    Whole,
}

#[derive(Default)]
pub(super) struct Values {
    hasher: RandomState,
    hashes: HashSet<u64>,
    /// A bit for each length below [`USUAL`] that a value has.
    lengths: u128,
    /// The other lengths, by their values' first [`USUAL`] bytes.
    long: HashMap<u64, Vec<usize>>,
    longest: usize,
    starts: Sieve,
    /// A bit for each byte of a start that is, in some value, no letter or digit.
    signs: u8,
}

impl Values {
    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty()
    }

    /// No value is shorter.
    #[inline]
    pub fn shortest(&self) -> usize {
        match self.longest {
            0 => usize::MAX,
            _ => self.lengths.trailing_zeros() as usize,
        }
    }

    pub fn longest(&self) -> usize {
        self.longest
    }

    pub fn insert(&mut self, value: &[u8]) {
        if value.is_empty() || !self.hashes.insert(self.hasher.hash_one(value)) {
            return;
        }
        self.longest = self.longest.max(value.len());
        if value.len() < USUAL {
            self.lengths |= 1 << value.len();
        }
        let Some(start) = value.first_chunk() else {
            return;
        };
        self.starts.insert(start_of(start));
        self.signs |= packed(&start.map(sign_flag));
        if let Some(head) = value.get(..USUAL) {
            let lengths = self.long.entry(self.hasher.hash_one(head)).or_default();
            if !lengths.contains(&value.len()) {
                lengths.push(value.len());
            }
        }
    }

    /// `window` is what `bytes` are from, if lines may have been joined in them.
    #[inline]
    pub fn find(
        &self,
        bytes: &[u8],
        extent: Extent,
        window: Option<&Unescaped>,
        mut found: impl FnMut(Range<usize>),
    ) {
        if bytes.len() < self.shortest() {
            return;
        }
        let is_edge = |at: usize, length: usize| {
            extent == Extent::Anywhere
                || at == 0
                || at == bytes.len()
                || !(is_in_word(bytes[at - 1], length) && is_in_word(bytes[at], length))
                || window.is_some_and(|window| window.is_seam(at))
        };
        let mut try_at = |at: usize, length: usize| {
            if let Some(value) = bytes.get(at..at + length)
                && is_edge(at + length, length)
                && self.hashes.contains(&self.hasher.hash_one(value))
            {
                found(at..at + length);
            }
        };
        let short = self.lengths & ((1 << START) - 1);
        if short != 0 {
            for at in (0..bytes.len()).filter(|&at| is_edge(at, 1)) {
                bits(short).for_each(|length| try_at(at, length));
            }
        }
        let mut effort = EFFORT * bytes.len();
        let starts_word = extent == Extent::Whole && window.is_none();
        for at in self.likely_starts(bytes, starts_word) {
            if !is_edge(at, START) {
                continue;
            }
            bits(self.lengths - short).for_each(|length| try_at(at, length));
            for &length in self.long_lengths(&bytes[at..]) {
                let cost = if at + length > bytes.len() { 1 } else { length };
                // Only text that repeats the start of a value without end costs this much.
                let Some(left) = effort.checked_sub(cost) else {
                    return found(at..bytes.len());
                };
                effort = left;
                try_at(at, length);
            }
        }
    }

    /// The places that pass the sieve, in order.
    #[inline]
    fn likely_starts(&self, bytes: &[u8], starts_word: bool) -> impl Iterator<Item = usize> {
        (0..bytes.len()).step_by(BLOCK).flat_map(move |block| {
            let places = self.sift(&bytes[block..], starts_word);
            bits(places.into()).map(move |place| block + place)
        })
    }

    /// A bit for each place in the first block of `bytes` where a value may start. Most places are
    /// ruled out all at once, by where the letters and digits are, and never reach the sieve.
    fn sift(&self, bytes: &[u8], starts_word: bool) -> u64 {
        let signs = signs_in(bytes);
        let mut places = if starts_word {
            signs | signs << 1 | 1
        } else {
            u64::MAX
        };
        for offset in 0..START {
            if self.signs & 1 << offset == 0 {
                places &= !(signs >> offset);
            }
        }
        let mut passed = 0;
        while places != 0 {
            let place = places.trailing_zeros() as usize;
            let Some(start) = bytes.get(place..).and_then(<[u8]>::first_chunk) else {
                break;
            };
            passed |= u64::from(self.starts.may_hold(start_of(start))) << place;
            places &= places - 1;
        }
        passed
    }

    /// The lengths of the long values that start as `bytes` do.
    fn long_lengths(&self, bytes: &[u8]) -> &[usize] {
        match bytes.get(..USUAL) {
            Some(head) if !self.long.is_empty() => self
                .long
                .get(&self.hasher.hash_one(head))
                .map_or(&[], Vec::as_slice),
            _ => &[],
        }
    }
}

/// A short value is also too likely to be one part of a name such as `is_admin`.
#[inline]
fn is_in_word(byte: u8, length: usize) -> bool {
    byte.is_ascii_alphanumeric() || (length < START && matches!(byte, b'_' | b'-'))
}

/// 1 for a byte that is no letter or digit, and 0 for the others.
#[inline]
fn sign_flag(byte: u8) -> u8 {
    u8::from(((byte | 0x20).wrapping_sub(b'a') >= 26) & (byte.wrapping_sub(b'0') >= 10))
}

/// A bit for each byte of the first block that is a sign, or is past the end.
#[inline]
fn signs_in(bytes: &[u8]) -> u64 {
    let mut flags = [1; BLOCK];
    for (flag, &byte) in flags.iter_mut().zip(bytes) {
        *flag = sign_flag(byte);
    }
    let groups = flags.as_chunks().0.iter().rev();
    groups.fold(0, |signs, group| signs << 8 | u64::from(packed(group)))
}

/// Eight bytes that are 0 or 1, as the bits of one.
#[inline]
fn packed(flags: &[u8; 8]) -> u8 {
    (u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

#[inline]
fn start_of(bytes: &[u8; START]) -> u32 {
    (u64::from_le_bytes(*bytes).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
}

fn bits(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = set.trailing_zeros() as usize;
        set &= set.checked_sub(1)?;
        Some(lowest)
    })
}

/// One bit for each hash of a start. It has 64 bits or more for each, since a crowded sieve would
/// let ever more through and make a long reply cost more than its length.
#[derive(Default)]
struct Sieve {
    words: Vec<u64>,
    /// Kept to fill a larger sieve.
    starts: HashSet<u32>,
}

impl Sieve {
    const LEAST_WORDS: usize = 128;

    fn insert(&mut self, start: u32) {
        if self.starts.insert(start) && self.starts.len() > self.words.len() {
            self.words = vec![0; (self.words.len() * 2).max(Self::LEAST_WORDS)];
            for &start in &self.starts {
                let (word, bit) = self.slot(start);
                self.words[word] |= bit;
            }
        }
        let (word, bit) = self.slot(start);
        self.words[word] |= bit;
    }

    #[inline]
    fn may_hold(&self, start: u32) -> bool {
        let (word, bit) = self.slot(start);
        self.words.get(word).is_some_and(|word| word & bit != 0)
    }

    #[inline]
    fn slot(&self, start: u32) -> (usize, u64) {
        let word = (u64::from(start) * self.words.len() as u64) >> 32;
        (word as usize, 1 << (start & 63))
    }
}
