//! The memory that the replies in flight share.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A reply up to this size needs no share, so large ones never make it wait.
pub(super) const SMALL_REPLY: usize = 256 << 10;

/// Bytes are counted in these units, which keeps any size within a semaphore's range.
const UNIT: usize = 1 << 10;

pub(super) struct Budget {
    free: Arc<Semaphore>,
    units: u32,
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        let units = units_of(bytes).clamp(1, u32::MAX >> 3);
        Self {
            free: Arc::new(Semaphore::new(units as usize)),
            units,
        }
    }

    /// Waits until `bytes` are free. A reply takes all that it may need at once, so that no two
    /// wait for each other. One that is larger than the budget runs alone.
    pub async fn share(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        let units = units_of(bytes).min(self.units);
        Arc::clone(&self.free).acquire_many_owned(units).await.ok()
    }
}

/// Gives back what a reply of `bytes` does not need.
pub(super) fn shrink(share: &mut OwnedSemaphorePermit, bytes: usize) {
    let spare = share.num_permits().saturating_sub(units_of(bytes) as usize);
    drop(share.split(spare));
}

fn units_of(bytes: usize) -> u32 {
    u32::try_from(bytes.div_ceil(UNIT)).unwrap_or(u32::MAX)
}
