//! Locking that survives a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic costs only its own call, so a poisoned lock is still used.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
