//! A confusion matrix, shaded by each cell's share of its row.

use askama::Template;

use crate::SideSummary;
use crate::html::marks::label;
use crate::text::breakdown::WIDEST_MATRIX;

const SHADES: usize = 4;

#[derive(Template)]
#[template(path = "matrix.html")]
pub(in crate::html) struct Matrix {
    name: String,
    labels: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

struct Cell {
    count: usize,
    tone: &'static str,
    heat: usize,
}

impl Matrix {
    pub fn new(side: &SideSummary) -> Option<Self> {
        let labels =
            Some(&side.classification.as_ref()?.labels).filter(|it| it.len() <= WIDEST_MATRIX)?;
        let rows = labels.iter().enumerate().map(|(key, it)| {
            let all = it.answered.iter().sum::<usize>().max(1);
            let cell = |(answer, &count): (usize, &usize)| Cell {
                count,
                tone: if answer == key { "good" } else { "bad" },
                heat: (SHADES * count).div_ceil(all),
            };
            it.answered.iter().enumerate().map(cell).collect()
        });
        Some(Self {
            name: label(&side.name),
            labels: labels.iter().map(|it| label(&it.label)).collect(),
            rows: rows.collect(),
        })
    }
}
