//! The one result of a command or a verb, whether `fetch` or the browser got it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::failure::Failure;
use crate::pace::{Pause, Site, Verdict};
use crate::text::{Portion, address, one_line};

/// Declares a struct whose every field is optional, and is left out of its JSON when absent.
macro_rules! sparse {
    ($(#[$about:meta])* struct $name:ident { $($(#[$each:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$about])*
        #[derive(Default, Serialize, Deserialize)]
        pub struct $name {
            $(
                $(#[$each])*
                #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
                pub $field: Option<$kind>,
            )*
        }
    };
}

sparse! {
    /// Apart from `picture` and `failure`, which are taken out first, this is a line of `--json`.
    struct Page {
        url: String,
        final_url: String,
        status: u16,
        waited_ms: u64,
        retry_at: String,
        /// The load was sent on to a sign-in page.
        sign_in: bool,
        error: String,
        /// From `pace wait`, where it is null for an exempt host.
        site: Option<Site>,
        headers: BTreeMap<String, String>,
        body: String,
        body_base64: String,
        title: String,
        tab: u32,
        text: String,
        html: String,
        markdown: String,
        snapshot: String,
        /// Where the rest of a text starts that `--max-chars` has cut.
        next_offset: usize,
        /// What a script gave. `undefined` is absent, and `null` is present.
        value: Value,
        tabs: Vec<TabInfo>,
        links: Vec<Link>,
        /// Whether a pane can be scrolled further the same way.
        more: bool,
        /// Where the browser has put a file, which its reader moves.
        download: std::path::PathBuf,
        /// In base64.
        picture: String,
        file: String,
        /// The page after this one, under `--paginate` or `--next-at`.
        next_url: String,
        /// Its line in a `--urls` file.
        line: usize,
        skipped: bool,
        /// What went wrong in the page on the way.
        notes: Vec<String>,
        failure: Failure,
    }
}

/// Keeps a field that is null apart from one that is absent.
pub fn present<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

#[derive(Serialize, Deserialize)]
pub struct TabInfo {
    pub tab: u32,
    pub current: bool,
    pub url: String,
    pub title: String,
}

#[derive(Serialize, Deserialize)]
pub struct Link {
    pub text: String,
    pub url: String,
}

impl Link {
    /// From lines such as [`Self::line`] gives.
    pub fn all_in(lines: &str) -> Vec<Self> {
        let links = lines.lines().filter_map(|line| line.rsplit_once('\t'));
        links.map(|(text, url)| Self { text: text.into(), url: url.into() }).collect()
    }

    pub fn line(&self) -> String {
        format!("{}\t{}\n", self.text, self.url)
    }
}

impl Page {
    pub fn of(url: &Url) -> Self {
        Self { url: Some(address::without_credentials(url).into()), ..Self::default() }
    }

    pub fn failed(error: impl Into<anyhow::Error>) -> Self {
        Self { failure: Some(Failure::from(&error.into())), ..Self::default() }
    }

    /// Of several failures it keeps the one whose exit code takes precedence.
    pub fn fail(&mut self, failure: Option<Failure>) {
        self.failure = Failure::worst(self.failure.take(), failure);
    }

    pub fn fail_if(&mut self, result: anyhow::Result<()>) {
        self.fail(result.err().as_ref().map(Failure::from));
    }

    pub fn add_wait(&mut self, waited: Duration) {
        *self.waited_ms.get_or_insert(0) += waited.as_millis() as u64;
    }

    /// Takes in the last response of a load. A block, or a status of 400 or more, is a failure.
    pub fn set_response(&mut self, verdict: &Verdict) {
        self.final_url.get_or_insert_with(|| address::without_credentials(&verdict.url).into());
        self.status = Some(verdict.status);
        self.retry_at = verdict.pause.as_ref().and_then(Pause::retry_at);
        self.sign_in = verdict.sign_in.then_some(true);
        self.fail(Failure::of_response(verdict));
    }

    /// If the load was sent on to a sign-in page, words that say so and how to sign in.
    pub fn signed_out(&self) -> Option<Failure> {
        self.sign_in?;
        let parse = |url: &Option<String>| url.as_ref()?.parse().ok();
        let landed = parse(&self.final_url)?;
        Some(Failure::signed_out(&parse(&self.url).unwrap_or_else(|| Url::clone(&landed)), &landed))
    }

    /// For where the page would be the result, which a sign-in form must not pass for.
    pub fn refuse_sign_in_page(&mut self) {
        self.fail(self.signed_out());
    }

    /// Fails a result that is a sign-in page's text. A verb that only navigates may go on to sign
    /// in, so for that it gives a warning.
    pub fn judge_sign_in(&mut self) -> Option<String> {
        if self.text.is_some() || self.html.is_some() || self.markdown.is_some() {
            self.refuse_sign_in_page();
        }
        self.signed_out().filter(|_| self.failure.is_none()).map(|it| it.message)
    }

    /// What was asked of the browser, or else where its tab has arrived. `fetch` has streamed its body.
    pub fn take_plain(&mut self) -> Vec<String> {
        let value = self.value.take().map(|value| match value {
            Value::String(text) => text,
            other => other.to_string(),
        });
        let tabs = self.tabs.iter().flatten().map(|TabInfo { tab, current, url, title }| {
            format!("{} {tab} {url} {}", if *current { '*' } else { ' ' }, one_line(title))
        });
        let asked =
            [self.text.take(), self.html.take(), self.markdown.take(), self.snapshot.take(), value];
        let links = self.links.iter().map(|links| links.iter().map(Link::line).collect());
        let more =
            self.more.map(|more| if more { "there is more" } else { "that is the end" }.into());
        let mut texts: Vec<_> =
            asked.into_iter().flatten().chain(tabs).chain(links).chain(more).collect();
        if let (Some(url), Some(title), []) = (&self.final_url, &self.title, &texts[..]) {
            let status = self.status.map_or("-".into(), |status| status.to_string());
            texts.push(format!("{status} {url} {}", one_line(title)).trim_end().into());
        }
        texts
    }

    /// Cuts each of its texts down to a portion.
    pub fn cut(&mut self, portion: Portion) {
        let texts = [&mut self.text, &mut self.html, &mut self.markdown, &mut self.snapshot];
        let rests = texts.into_iter().flatten().filter_map(|text| portion.cut(text));
        // Half a URL would pass for a whole one.
        let links = self.links.as_mut().and_then(|links| portion.cut_whole(links, Link::line));
        self.next_offset = rests.chain(links).min().or(self.next_offset);
    }

    /// Takes over where a later verb found the tab, so that the URL and the text are of one page.
    pub fn follow(&mut self, later: &Self) {
        if later.final_url.is_some() {
            (self.final_url, self.title) = (later.final_url.clone(), later.title.clone());
            self.tab = later.tab;
        }
        if later.status.is_some() {
            (self.status, self.sign_in) = (later.status, later.sign_in);
        }
    }

    /// Adds a later verb's findings, for a command that runs several as one.
    pub fn absorb(&mut self, later: Self) {
        self.add_wait(Duration::from_millis(later.waited_ms.unwrap_or(0)));
        self.follow(&later);
        if let Some(notes) = later.notes {
            self.notes.get_or_insert_default().extend(notes);
        }
        self.text = later.text.or(self.text.take());
        self.html = later.html.or(self.html.take());
        self.markdown = later.markdown.or(self.markdown.take());
        self.snapshot = later.snapshot.or(self.snapshot.take());
        self.value = later.value.or(self.value.take());
        self.picture = later.picture.or(self.picture.take());
        self.fail(later.failure);
    }
}
