//! An instant that processes can share.

use std::ops::{Add, Neg, Sub};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Microseconds since the Unix epoch. Arithmetic saturates, since the values come from files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Moment(u64);

impl Moment {
    pub const EPOCH: Self = Self(0);

    pub fn now() -> Self {
        Self::EPOCH + SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
    }

    /// The same instant by another clock. [`Self::EPOCH`] stands for never, and stays.
    pub fn shifted(self, skew: Skew) -> Self {
        if self == Self::EPOCH { self } else { Self(self.0.saturating_add_signed(skew.0)) }
    }
}

/// How many microseconds one clock is ahead of another.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Skew(i64);

impl Skew {
    /// From two readings of one instant.
    pub fn between(own: Moment, other: Moment) -> Self {
        Self(other.0.wrapping_sub(own.0).cast_signed())
    }

    /// Whether a clock has been set between the two, which differ a little in any case.
    pub fn is_far_from(self, other: Self) -> bool {
        self.0.abs_diff(other.0) > 1_000_000
    }
}

impl Neg for Skew {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

fn whole_micros(duration: Duration) -> u64 {
    duration.as_nanos().div_ceil(1000).try_into().unwrap_or(u64::MAX)
}

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, later: Duration) -> Self {
        Self(self.0.saturating_add(whole_micros(later)))
    }
}

/// Zero if `earlier` is in fact later.
impl Sub for Moment {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0))
    }
}

impl From<Timestamp> for Moment {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp.as_microsecond().try_into().unwrap_or(0))
    }
}

impl From<Moment> for SystemTime {
    fn from(moment: Moment) -> Self {
        UNIX_EPOCH + (moment - Moment::EPOCH)
    }
}

/// Stores a `Duration` as microseconds, like a `Moment`.
pub mod micros {
    use super::*;

    pub fn serialize<S: serde::Serializer>(duration: &Duration, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(whole_micros(*duration))
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        u64::deserialize(from).map(Duration::from_micros)
    }
}
