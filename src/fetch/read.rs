//! One URL's Markdown, for a caller that prints nothing and may give up at any moment.

use anyhow::Result;
use url::Url;

use super::deliver::Presentation;
use crate::http::{Fetcher, Load, Progress};
use crate::pace::Wait;
use crate::page::Page;

/// `go_on` is asked before each look at the gate, and before each hop is sent. `sit_out` sleeps
/// until the next look.
pub fn read(
    fetcher: &Fetcher,
    url: &Url,
    presentation: &Presentation,
    go_on: impl Fn() -> Result<()>,
    sit_out: impl Fn(&Wait),
) -> Page {
    let mut page = Page::of(url);
    let mut fetch = || {
        let mut load = Load::new(fetcher, url, fetcher.template.clone())?;
        // A failure comes up again at the end.
        let save_cookies = || drop(fetcher.cookies.save());
        let mut response = loop {
            go_on()?;
            match load.advance_once(fetcher, save_cookies, &go_on)? {
                Some(Progress::Done(response)) => break response,
                Some(Progress::Held(wait)) => sit_out(&wait),
                Some(Progress::Retrying(..)) | None => {}
            }
        };
        save_cookies();
        presentation.take_in(&response, &mut page);
        presentation.deliver(&mut response, None, &mut page, |_| Ok(()))
    };
    let fetched = fetch();
    page.fail_if(fetched);
    page.fail_if(fetcher.cookies.save());
    page
}
