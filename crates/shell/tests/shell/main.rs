//! What the shell reader says of command lines, and that real shells agree.

mod acts;
mod cases;
mod composed;
mod limits;
#[cfg(unix)]
mod real;
