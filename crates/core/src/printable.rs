//! Makes text from users, drivers and other jobs safe to show. Such text may hold escape sequences,
//! with which it could rewrite a terminal or fake a line of our output.

/// The most characters of one string that a message repeats.
const BRIEF: usize = 160;

/// Control characters, and those that break a line or change its direction.
pub fn acts_on_a_terminal(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        )
}

/// `text` on one line, with any character that would act on a terminal spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if acts_on_a_terminal(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// As [`printable`], but cut to a length that suits a message.
pub fn brief(text: impl AsRef<[u8]>) -> String {
    let bytes = text.as_ref();
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min((BRIEF + 1) * 4)]);
    match start.char_indices().nth(BRIEF) {
        Some((end, _)) => printable(&start[..end]) + "...",
        None => printable(&start),
    }
}

/// An error's cause, or else the error. libloading keeps the system's own words in the cause.
pub fn printable_error(error: &dyn std::error::Error) -> String {
    let text = error.source().unwrap_or(error).to_string();
    // Windows's messages have %1 where the caller is meant to put a file's name.
    printable(&if cfg!(windows) { text.replace("%1", "the file") } else { text })
}

/// Each item's text, with `separator` between them.
pub fn joined(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(separator)
}

/// `text` as one word of a command line. Double quotes mean the same in every shell that we know,
/// cmd included, so they are used wherever they can be. Otherwise the quoting is POSIX's.
pub fn pasteable(text: &str) -> String {
    let text = printable(text);
    // PowerShell takes a comma for a list.
    let marks: &[u8] = if cfg!(windows) { b"/._-:=+\\" } else { b"/._-:=+,@" };
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || marks.contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        text
    } else if text.replace("!=", "").contains(['$', '`', '"', '!'])
        || (cfg!(unix) && text.contains('\\'))
    {
        format!("'{}'", text.replace('\'', r"'\''"))
    } else {
        format!("\"{text}\"")
    }
}
