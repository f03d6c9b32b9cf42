//! Tests of the public API. Error rates and power are tested by the `simulation` example.

mod gates;
mod missing;
mod planning;
mod properties;
mod published;
mod reference;
mod savings;
mod support;
mod verdicts;
