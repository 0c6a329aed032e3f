//! Finding a few lines in a large file, without looking at the others one by one.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

const BLOCK: usize = 32 << 10;

/// What is known of the file besides the lines that were found.
pub struct Outline {
    /// Where the lines are that were searched.
    pub searched: Range<u64>,
    pub last_line: Vec<u8>,
}

/// Gives `visit` each line that holds `word`, with its place. The search begins after the line that
/// `from` is in, and ends before the last line.
pub fn search<E: From<io::Error>>(
    mut file: impl Read + Seek,
    from: u64,
    word: &[u8],
    mut visit: impl FnMut(Range<u64>, &[u8]) -> Result<(), E>,
) -> Result<Outline, E> {
    let word = Finder::new(word);
    file.seek(SeekFrom::Start(from))?;
    // Small, so that blocks are read past it rather than through it.
    let mut reader = BufReader::with_capacity(1024, file);
    let start = from + reader.skip_until(b'\n')? as u64;
    let (mut block, mut block_start) = (Vec::with_capacity(BLOCK + 1024), start);
    while reader.by_ref().take(BLOCK as u64).read_to_end(&mut block)? > 0 {
        reader.read_until(b'\n', &mut block)?;
        // The block's last line is carried over, since it may be the file's.
        let lines = &block[..start_of_line(&block, block.len() - 1)];
        let mut done = 0;
        while let Some(hit) = word.find(&lines[done..]).filter(|_| done < lines.len()) {
            let line = start_of_line(lines, done + hit)..end_of_line(lines, done + hit);
            done = line.end;
            visit(block_start + line.start as u64..block_start + done as u64, &lines[line])?;
        }
        block_start += lines.len() as u64;
        block.drain(..lines.len());
    }
    Ok(Outline { searched: start..block_start, last_line: block })
}

fn start_of_line(text: &[u8], at: usize) -> usize {
    memrchr(b'\n', &text[..at]).map_or(0, |line_end| line_end + 1)
}

fn end_of_line(text: &[u8], at: usize) -> usize {
    memchr(b'\n', &text[at..]).map_or(text.len(), |line_end| at + line_end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_look_at_each_line_would() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let longest = [3, 40, 3 * BLOCK][random.usize(..3)];
            let count = random.usize(..(8 * BLOCK / longest).min(5000));
            let mut line = || {
                let [before, after] = [(); 2].map(|()| "x".repeat(random.usize(..longest)));
                format!("{before}{}{after}\n", ["", "word"][random.usize(..2)])
            };
            let lines: Vec<String> = (0..count + 2).map(|_| line()).collect();
            let text = lines.concat();
            let part = |place: Range<u64>| &text[place.start as usize..place.end as usize];

            for word in ["word", ""] {
                let skipped = random.usize(..=count);
                let from = lines[..skipped].concat().len() + random.usize(..lines[skipped].len());
                let mut found = Vec::new();
                let visit = |place: Range<u64>, line: &[u8]| {
                    assert_eq!(part(place.clone()).as_bytes(), line);
                    found.push(part(place));
                    Ok::<_, io::Error>(())
                };
                let outline = search(io::Cursor::new(&text), from as u64, word.as_bytes(), visit);
                let (outline, searched) = (outline.unwrap(), &lines[skipped + 1..=count]);
                assert!(searched.iter().filter(|line| line.contains(word)).eq(found));
                assert_eq!(part(outline.searched), searched.concat());
                assert_eq!(outline.last_line, lines[count + 1].as_bytes());
            }
        }
    }
}
