//! Where the marks of the charts go. Places are percentages, so that text keeps its size.

mod axis;
mod gaps;
mod matrix;
mod plot;
mod scatter;
mod shares;
mod trend;

pub(super) use self::gaps::Gaps;
pub(super) use self::matrix::Matrix;
pub(super) use self::plot::Plot;
