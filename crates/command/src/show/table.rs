//! Lays out aligned columns. When they are too wide for the terminal, the columns that may be cut
//! give up width, and the target at the end of a row always stays whole.

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const GAP: &str = "  ";
/// A column that may be cut keeps at least this much.
const NARROWEST: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Left,
    Right,
    /// Gives up width when the table is too wide.
    Cut,
}

#[derive(Default)]
pub struct Cell {
    pub text: String,
    /// Follows the text, and is never cut.
    pub suffix: String,
    pub style: Style,
}

impl Cell {
    fn width(&self) -> usize {
        self.text.width() + self.suffix.width()
    }
}

fn widths<const N: usize>(rows: &[[Cell; N]]) -> [usize; N] {
    std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0))
}

fn total(widths: &[usize]) -> usize {
    widths.iter().sum::<usize>() + GAP.len() * (widths.len() - 1)
}

/// How wide the table is with nothing cut.
pub fn full_width<const N: usize>(rows: &[[Cell; N]]) -> usize {
    total(&widths(rows))
}

/// The columns' widths in a table of `width`, or as near to that as cutting can bring them.
fn fitted<const N: usize>(fits: [Fit; N], rows: &[[Cell; N]], width: usize) -> [usize; N] {
    let narrowest: [usize; N] = std::array::from_fn(|column| {
        NARROWEST.max(rows.iter().map(|row| row[column].suffix.width() + 7).max().unwrap_or(0))
    });
    let mut widths = widths(rows);
    for _ in width..total(&widths) {
        let cuttable = (0..N).filter(|&at| fits[at] == Fit::Cut && widths[at] > narrowest[at]);
        // Earlier columns matter more, and keep about twice the room.
        match cuttable.enumerate().max_by_key(|&(order, column)| widths[column] << order) {
            Some((_, column)) => widths[column] -= 1,
            None => break,
        }
    }
    widths
}

pub fn render<const N: usize>(fits: [Fit; N], rows: &[[Cell; N]], width: usize) -> String {
    let widths = fitted(fits, rows, width);
    let room_for_last = width.saturating_sub(total(&widths) - widths[N - 1]);
    let mut table = String::new();
    for row in rows {
        for (column, Cell { text, suffix, style }) in row.iter().enumerate() {
            let text = cut(text, widths[column] - suffix.width()) + suffix;
            let padding = " ".repeat(widths[column].saturating_sub(text.width()));
            // The last cell is never cut, so one that has no room gets a line of its own.
            if column == N - 1 && text.width() > room_for_last {
                table.truncate(table.trim_end().len());
                table += &format!("\n{}", " ".repeat(width.saturating_sub(text.width())));
            }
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
