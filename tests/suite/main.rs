//! The product, tested from C through the system's ICD loader. `make setup test` installs what
//! these tests need; without it they fail.

#[path = "../support/mod.rs"]
mod support;

mod broken_drivers;
mod cards;
mod claim_life;
mod claims;
mod context;
mod environments;
mod examples;
mod failed_properties;
mod faults;
mod finding_the_loader;
mod gl;
mod habits;
mod header;
mod identify;
mod large;
mod last_release;
mod lasting_ids;
mod launch;
mod layer;
mod list;
mod missing_alarms;
mod missing_causes;
mod original;
mod probing;
mod properties;
mod proxy;
mod python;
mod queries;
mod queue;
mod real_programs;
mod recipes;
mod robustness;
mod setup;
mod shell;
mod speed;
mod which;
