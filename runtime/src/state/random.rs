//! Bytes that nobody can guess.

use ring::rand::{RandomlyConstructable, SystemRandom, generate};

use crate::error::Error;

pub(crate) fn random<T: RandomlyConstructable>() -> Result<T, Error> {
    match generate(&SystemRandom::new()) {
        Ok(random) => Ok(random.expose()),
        Err(_) => Err(Error::new("The system gave no random bytes.")),
    }
}
