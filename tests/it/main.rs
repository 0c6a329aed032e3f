//! Runs the real binary against loopback servers that record what arrives.

mod bad_input;
mod bad_servers;
mod browser_gate;
mod browser_life;
mod browser_pages;
mod browser_tree;
mod budgets;
mod cookies;
mod disks;
mod faults;
mod fetch;
mod gap;
mod generate;
mod lists;
mod log;
mod machines;
mod nginx;
mod proxies;
mod reading;
mod redirects;
mod refusals;
mod robots;
mod rules;
mod stored;
mod support;
