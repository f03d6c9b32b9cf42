//! The limits on input. Past one, reading stops with a message that names it.

/// The size of one file.
pub const MAX_FILE_BYTES: u64 = 4 << 30;
/// One sample of a log, and what one member of an archive unpacks to.
pub const MAX_MEMBER_BYTES: u64 = 512 << 20;
/// What a whole archive unpacks to.
pub const MAX_UNPACKED_BYTES: u64 = 32 << 30;
/// The tasks of one side, times its repetitions.
pub const MAX_REPLIES: usize = 10_000_000;
/// The prompts that reports on logs' own scores show whole. Past it, the longest lose their middle.
pub const SHOWN_PROMPT_BYTES: usize = 32 << 20;
/// The values in one YAML file, with its aliases expanded.
pub const MAX_YAML_NODES: usize = 20_000_000;
/// The work of rendering one template. A step is about one value printed or tested.
pub const MAX_TEMPLATE_STEPS: u64 = 1_000_000;
/// The text that one template gives.
pub const MAX_RENDERED_BYTES: usize = 16 << 20;
