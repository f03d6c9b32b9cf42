//! Excel workbooks. Every visible sheet that has known headings is read.

use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use pi_eval_core::Diagnostic;

use super::table::{self, Headings, Row};
use super::{Contents, Layout, damaged};
use crate::limits::MAX_FILE_BYTES;
use crate::node::Data;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub(super) fn sheets(
    bytes: &[u8],
    headings: &Headings,
) -> Result<Vec<Contents<'static>>, Diagnostic> {
    let archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    if archive.decompressed_size().is_some_and(|size| size > MAX_FILE_BYTES as u128) {
        return Err(Diagnostic::too_large(MAX_FILE_BYTES, "bytes when unpacked"));
    }
    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    });
    let mut unpacked = 0;
    let mut grids = Vec::new();
    for sheet in sheets {
        let rows = rows(&mut workbook, &sheet.name, &mut unpacked)?;
        grids.push((
            table::best_header(&rows, headings).map_or(0, |(score, _)| score),
            sheet.name,
            rows,
        ));
    }
    // A sheet of notes may have one known word in it, but a sheet of tasks has two headings or more.
    let needed = grids.iter().map(|(score, ..)| *score).max().unwrap_or(0).min(2);
    let several = grids.len() > 1;
    let tables = grids.into_iter().map(|(score, name, rows)| {
        let contents = if score >= needed || rows.is_empty() {
            table::records(rows, headings, Layout::Cells { semicolons: false }, false)?
        } else {
            let skipped = Diagnostic::new(
                "skipped",
                "this sheet lacks the headings, so it is not read",
                "if it is not data, hide it",
            );
            Contents { faults: vec![skipped.warning()], ..Contents::default() }
        };
        Ok(Contents { sheet: several.then_some(name), ..contents })
    });
    tables.collect()
}

fn unreadable(error: impl std::fmt::Display) -> Diagnostic {
    damaged("xlsx", error)
}

fn rows(
    workbook: &mut Workbook,
    sheet: &str,
    unpacked: &mut usize,
) -> Result<Vec<Row<'static>>, Diagnostic> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let mut rows: Vec<Row> = Vec::new();
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let Some(data) = shown(cell.get_value(), format.map_or("", |format| &format.format_code))
        else {
            continue;
        };
        // One shared string can stand in any number of cells.
        *unpacked += size_of::<Row>() + if let Data::Text(text) = &data { text.len() } else { 0 };
        if *unpacked > MAX_FILE_BYTES {
            return Err(Diagnostic::too_large(MAX_FILE_BYTES, "bytes when unpacked"));
        }
        let (row, column) = cell.get_position();
        let (line, cell) = (row as usize + 1, (column as usize, data));
        match rows.last_mut() {
            Some(last) if last.line == line => last.cells.push(cell),
            _ => rows.push(Row { line, cells: vec![cell] }),
        }
    }
    Ok(rows)
}

/// What was typed into a cell, as far as its value and its format tell.
fn shown(value: &DataRef, format: &str) -> Option<Data<'static>> {
    let text = |text: &str| {
        (!text.trim().is_empty()).then(|| Data::Text(text.trim().replace("\r\n", "\n").into()))
    };
    let bare = |text: String| Some(Data::Bare(text.into()));
    match value {
        DataRef::Empty => None,
        DataRef::SharedString(shared) => text(shared),
        DataRef::String(own) | DataRef::DateTimeIso(own) | DataRef::DurationIso(own) => text(own),
        DataRef::Error(error) => text(&error.to_string()),
        DataRef::DateTime(moment) => text(&date(moment)),
        DataRef::Bool(flag) => bare(flag.to_string()),
        DataRef::Int(whole) => bare(number(*whole as f64, format)),
        DataRef::Float(float) => bare(number(*float, format)),
    }
}

/// A number with the zeros and percent sign of a format such as `000`, `0.00` or `0%`. No digit is rounded away.
fn number(value: f64, format: &str) -> String {
    let (format, value, unit) =
        format.strip_suffix('%').map_or((format, value, ""), |rest| (rest, value * 100.0, "%"));
    // Excel keeps 15 digits; any after them are binary noise.
    let digits = format!("{:.14e}", value.abs()).parse().unwrap_or(value.abs()).to_string();
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let pads = format.len() <= 32 && format.chars().all(|code| matches!(code, '0' | '.'));
    let (width, places) =
        if pads { format.split_once('.').unwrap_or((format, "")) } else { ("", "") };
    let (width, places) = (width.len(), places.len());
    let point = if fraction.is_empty() && places == 0 { "" } else { "." };
    let sign = if value < 0.0 { "-" } else { "" };
    format!("{sign}{whole:0>width$}{point}{fraction:0<places$}{unit}")
}

/// A date in ISO 8601, a time of day, or a duration in hours.
fn date(moment: &ExcelDateTime) -> String {
    let clock = |hours: u64, minutes: u64, seconds: u64| match seconds {
        0 => format!("{hours:02}:{minutes:02}"),
        _ => format!("{hours:02}:{minutes:02}:{seconds:02}"),
    };
    if moment.is_duration() || moment.as_f64() < 1.0 {
        let seconds = (moment.as_f64() * 86_400.0).round() as u64;
        return clock(seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!(
                "{year:04}-{month:02}-{day:02} {}",
                clock(hour.into(), minute.into(), second.into())
            )
        }
    }
}
