//! Pre-registration.
