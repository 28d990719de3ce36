//! How much memory an instance may have.
//!
//! `wasmi`'s own `StoreLimits` can trap too, but then also when a growth merely has to wait for more fuel.

use wasmi::ResourceLimiter;
use wasmi::errors::LimiterError;

const MOST_MEMORY: usize = 256 << 20;
const LONGEST_TABLE: usize = 1 << 20;

pub struct Limits;

impl ResourceLimiter for Limits {
    fn memory_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> Result<bool, LimiterError> {
        if desired <= MOST_MEMORY { Ok(true) } else { Err(LimiterError::ResourceLimiterDeniedAllocation) }
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> Result<bool, LimiterError> {
        Ok(desired <= LONGEST_TABLE)
    }

    fn instances(&self) -> usize {
        1
    }

    fn tables(&self) -> usize {
        4
    }

    fn memories(&self) -> usize {
        1
    }
}
