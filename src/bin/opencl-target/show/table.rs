//! Aligned columns that fit a width.

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const GAP: &str = "  ";
/// A column that may be cut keeps at least this much.
const NARROWEST: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Left,
    Right,
    /// Gives up width when the table is too wide.
    Cut,
}

pub struct Cell(pub String, pub Style);

fn widths<const N: usize>(rows: &[[Cell; N]]) -> [usize; N] {
    std::array::from_fn(|column| rows.iter().map(|row| row[column].0.width()).max().unwrap_or(0))
}

/// How wide the table is with nothing cut.
pub fn full_width<const N: usize>(rows: &[[Cell; N]]) -> usize {
    widths(rows).iter().sum::<usize>() + GAP.len() * (N - 1)
}

pub fn render<const N: usize>(fits: [Fit; N], rows: &[[Cell; N]], width: usize) -> String {
    let mut widths = widths(rows);
    for _ in width..full_width(rows) {
        let cuttable =
            (0..N).filter(|&column| fits[column] == Fit::Cut && widths[column] > NARROWEST);
        // Earlier columns matter more, and keep about twice the room.
        match cuttable.enumerate().max_by_key(|&(order, column)| widths[column] << order) {
            Some((_, column)) => widths[column] -= 1,
            None => break,
        }
    }

    let mut table = String::new();
    for row in rows {
        for (column, Cell(text, style)) in row.iter().enumerate() {
            let text = cut(text, widths[column]);
            let padding = " ".repeat(widths[column].saturating_sub(text.width()));
            table += &match fits[column] {
                _ if column == N - 1 => format!("{style}{text}{style:#}\n"),
                Fit::Right => format!("{padding}{style}{text}{style:#}{GAP}"),
                Fit::Left | Fit::Cut => format!("{style}{text}{style:#}{padding}{GAP}"),
            };
        }
    }
    table
}

fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 0;
    let fitting = text.chars().take_while(|character| {
        used += character.width().unwrap_or(0);
        used < width
    });
    fitting.chain(['…']).collect()
}
