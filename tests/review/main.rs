//! The review loop and plans, through the real binary.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod changes;
mod faults;
mod hosts;
mod plans;
mod reading;
mod rounds;
mod setup;
mod site;
mod specs;

/// Tests that start a real agent CLI.
macro_rules! real {
    ($($name:ident: $test:expr;)*) => {$(
        #[test]
        #[ignore = "needs the agent CLIs"]
        fn $name() {
            $test
        }
    )*};
}
use real;
