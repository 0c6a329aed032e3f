//! Names that the machine and its driver share.

/// Names a waiter at the gate, and then its turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct GateTicket(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VerbId(pub u64);
