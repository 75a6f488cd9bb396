//! A Windows program gets one line rather than a list, and splits it by rules of its own, as cmd
//! does. So the program's part of our line is passed on as it was written.

use std::ffi::OsString;
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::path::Path;

use windows_sys::Win32::System::Environment::GetCommandLineW;

/// The end of our command line that holds its last `count` arguments.
pub fn last_arguments(count: usize) -> OsString {
    // SAFETY: the line ends with NUL, and lasts as long as the process.
    let line = unsafe {
        let start = GetCommandLineW();
        std::slice::from_raw_parts(start, libc::wcslen(start))
    };
    OsString::from_wide(after_words(line, std::env::args_os().len() - count))
}

/// The line with which cmd runs a batch file. Its arguments are quoted so that cmd does not act on
/// them, and so that `%~1` in the file gives each back as it was.
pub fn batch_line(file: &Path, arguments: &[OsString]) -> io::Result<OsString> {
    if file.as_os_str().as_encoded_bytes().contains(&b'%') {
        return Err(io::Error::other("cmd would read the % in its path as a variable"));
    }
    // Extensions make the escape for % work, and without delayed expansion ! is plain text.
    let mut line = OsString::from("cmd.exe /e:ON /v:OFF /d /c \"\"");
    line.extend([file.as_os_str(), "\"".as_ref()]);
    for argument in arguments {
        let text = argument.to_str().filter(|text| !text.contains(['\r', '\n']));
        let text =
            text.ok_or_else(|| io::Error::other("cmd cannot take a line break in an argument"))?;
        line.push(format!(" {}", batch_word(text)));
    }
    line.push("\"");
    Ok(line)
}

fn batch_word(text: &str) -> String {
    let is_plain = |next: char| next.is_alphanumeric() || r"#$*+-./:?@\_".contains(next);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.into();
    }
    // cmd has no escape for % on a command line. But an empty slice of another variable after each
    // % keeps it from pairing up with the next one.
    format!("\"{}\"", text.replace('"', "\"\"").replace('%', "%%cd:~,%"))
}

/// What follows the first `count` words, which are split as the C runtime splits them.
fn after_words(mut line: &[u16], count: usize) -> &[u16] {
    let is = |unit: u16, any: &[u8]| any.iter().any(|&byte| unit == u16::from(byte));
    for word in 0..count {
        let (mut is_quoted, mut is_escaped) = (false, false);
        let end = line.iter().position(|&unit| {
            is_quoted ^= is(unit, b"\"") && !is_escaped;
            // In the first word, which is a path, a backslash escapes nothing.
            is_escaped = is(unit, b"\\") && !is_escaped && word > 0;
            is(unit, b" \t") && !is_quoted
        });
        line = &line[end.unwrap_or(line.len())..];
        line = &line[line.iter().take_while(|&&unit| is(unit, b" \t")).count()..];
    }
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rest_of_a_line_is_left_as_it_was_written() {
        for (line, count, rest) in [
            (r#"tool run -- cmd /c echo  "a"b ^& c"#, 4, r#"/c echo  "a"b ^& c"#),
            (r#""C:\a b\" "name=x y" -- rest"#, 3, "rest"),
            ("tool \"\"\t \"a \\\" b\" rest ", 3, "rest "),
            (r#"tool "a\\" "b "" c" rest"#, 3, "rest"),
            ("tool program", 2, ""),
        ] {
            let line: Vec<_> = line.encode_utf16().collect();
            assert_eq!(String::from_utf16_lossy(super::after_words(&line, count)), rest);
        }
    }
}
