mod actions;
mod lanes;
mod loads;
mod random;
