//! Aligned columns that fit a width.

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const GAP: &str = "  ";
/// A column that may be cut keeps at least this much.
const NARROWEST: usize = 12;
/// A last cell up to this wide always has room in its row.
const USUAL_LAST_WIDTH: usize = 18;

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

pub fn render<const N: usize>(fits: [Fit; N], rows: &[[Cell; N]], width: usize) -> String {
    let narrowest = std::array::from_fn(|column| {
        NARROWEST.max(rows.iter().map(|row| row[column].suffix.width() + 4).max().unwrap_or(0))
    });
    let shrink = |mut widths: [usize; N], narrowest: &[usize; N]| {
        for _ in width..total(&widths) {
            let cuttable = (0..N).filter(|&at| fits[at] == Fit::Cut && widths[at] > narrowest[at]);
            // Earlier columns matter more, and keep about twice the room.
            match cuttable.enumerate().max_by_key(|&(order, column)| widths[column] << order) {
                Some((_, column)) => widths[column] -= 1,
                None => break,
            }
        }
        widths
    };
    // An unusually long last cell takes its room from its own row, rather than from every row.
    let mut usual = widths(rows);
    let mut lasts: Vec<_> = rows.iter().map(|row| row[N - 1].width()).collect();
    lasts.sort_unstable();
    let longest_usual = USUAL_LAST_WIDTH.max(lasts[lasts.len() / 2]);
    usual[N - 1] = lasts.into_iter().rfind(|&last| last <= longest_usual).unwrap_or(0);
    let usual = shrink(usual, &narrowest);

    let mut table = String::new();
    for row in rows {
        let mut widths = usual;
        widths[N - 1] = widths[N - 1].max(row[N - 1].width());
        // Its padding goes first, and only then its text.
        let own = std::array::from_fn(|column| row[column].width());
        let widths = shrink(shrink(widths, &own), &narrowest);
        for (column, Cell { text, suffix, style }) in row.iter().enumerate() {
            let text = cut(text, widths[column] - suffix.width()) + suffix;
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
