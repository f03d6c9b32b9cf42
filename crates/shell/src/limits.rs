//! The limits that keep a line from stalling a hook.

/// The longest command line that is read, in bytes.
pub const MAX_BYTES: usize = 8 << 20;

/// How deep substitutions, groups, wrappers, functions and inner shells may nest.
pub const MAX_DEPTH: usize = 64;

/// The limit that a line went past.
pub(crate) enum Limit {
    Size,
    Depth,
    Work,
}
