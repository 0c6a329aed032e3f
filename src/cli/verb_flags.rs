//! Flags that only one verb has.

use super::table::Flag;

pub const UNTIL_TEXT: Flag = Flag::new(' ', "text", "TEXT", "Wait until the page shows this text");
pub const UNTIL_URL: Flag = Flag::new(' ', "url", "PART", "Wait until the tab's URL holds this");
pub const UNTIL_GONE: Flag = Flag::new(' ', "gone", "TARGET", "Wait until this is not visible");
pub const FOR_TIME: Flag = Flag::new(' ', "time", "TIME", "Wait this long");
pub const FIND: Flag =
    Flag::new(' ', "find", "TEXT", "Keep only the lines that hold this, and their ancestors");
