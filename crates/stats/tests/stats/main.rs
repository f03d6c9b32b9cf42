//! Tests of the public API. Error rates and power are tested by the `simulation` example.

mod amounts;
mod gates;
mod missing;
mod planning;
mod properties;
mod published;
mod ranking;
mod reference;
mod savings;
mod support;
mod verdicts;
