//! `upload` and `download`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::de::IgnoredAny;
use serde_json::json;

use super::request::Target;
use super::run::{Run, Scene};
use crate::browser::chromium::{Call, cdp};
use crate::browser::machine::{Download, DownloadProgress, FileChooser, VerbEvent};
use crate::text::address;

const RESPONSE_TO_A_CLICK: Duration = Duration::from_secs(3);

pub fn deny_downloads() -> Call {
    cdp!(Browser::SetDownloadBehavior {"behavior": "deny", "eventsEnabled": true})
}

impl Run<'_> {
    pub fn upload(&mut self, target: &Target, files: &[PathBuf]) -> Result<()> {
        let chooser_session = self.at_target(target, |run, world| {
            if !run.invoke(world, "takesFiles", json!([target, files.len()]))? {
                return Ok(Some(world.session.clone()));
            }
            let input = run.invoke_for_node(world, "aimed", json!([]))?;
            let choose = cdp!(DOM::SetFileInputFiles {"files": files, "objectId": input});
            run.call::<IgnoredAny>(&world.session, choose).map(|_| None)
        })?;
        chooser_session.map_or(Ok(()), |session| self.upload_by_chooser(target, files, session))
    }

    fn upload_by_chooser(
        &mut self,
        target: &Target,
        files: &[PathBuf],
        session: String,
    ) -> Result<()> {
        let intercept = |is_on: bool| cdp!(Page::SetInterceptFileChooserDialog {"enabled": is_on});
        self.parting_calls.push((Some(session.clone()), intercept(false)));
        self.call::<IgnoredAny>(&session, intercept(true))?;
        self.click(target)?;
        self.within(RESPONSE_TO_A_CLICK, |scene| scene.verb.file_chooser.is_some())?;
        // That question was asked before the files came.
        self.first_round.take();
        let FileChooser { node, takes_many } =
            self.look(|scene| scene.verb.file_chooser).with_context(|| {
                format!("{target}: it is no file input, and its click opened no chooser")
            })?;
        ensure!(takes_many || files.len() == 1, "{target}: it takes only one file");
        let choose = cdp!(DOM::SetFileInputFiles {"files": files, "backendNodeId": node});
        self.call::<IgnoredAny>(&session, choose).map(drop)
    }

    /// The browser names the file, so that the site's name for it has no say in its path.
    pub fn start_download(&mut self, target: &Target) -> Result<()> {
        self.parting_calls.push((None, deny_downloads()));
        self.call_browser::<IgnoredAny>(cdp!(Browser::SetDownloadBehavior {
            "behavior": "allowAndName", "downloadPath": self.driver.downloads, "eventsEnabled": true,
        }))?;
        self.tell(VerbEvent::WantsFile);
        self.click(target)
    }

    /// Waits for the whole file, which the command that asked for it then puts in its place.
    pub fn finish_download(&mut self, target: &Target) -> Result<()> {
        // A page may build its export for a long time, but a link that led to a page is done.
        let has_outcome = |Scene { verb, .. }: Scene| {
            verb.download.is_some() || verb.trouble.is_some() || verb.response.is_some()
        };
        if self.look(|scene| scene.verb.notes.is_empty()) {
            self.by(self.last_moment(), has_outcome)?;
        } else {
            // The click has gone wrong, or has raised a dialog.
            self.within(RESPONSE_TO_A_CLICK, has_outcome)?;
        }
        let Some(Download { id, url, .. }) = self.look(|scene| scene.verb.download.clone()) else {
            self.describe_if_moved()?;
            if self.page.failure.is_none() {
                bail!("{target}: its click started no download");
            }
            return Ok(());
        };
        self.parting_calls.push((None, cdp!(Browser::CancelDownload {"guid": id})));
        let progress =
            |scene: Scene| scene.verb.download.as_ref().map(|download| download.progress);
        self.until(|scene| progress(scene) != Some(DownloadProgress::UnderWay))
            .context("the download did not end")?;
        let response = self.look(|scene| scene.verb.response.clone());
        if let Some(verdict) = response.and_then(|response| response.verdict.ok()) {
            self.page.set_response(&verdict);
            self.page.refuse_sign_in_page();
        }
        if self.page.failure.is_none() {
            let is_whole = self.look(progress) == Some(DownloadProgress::Complete);
            ensure!(is_whole, "the download of {} broke off", address::brief(&url));
            self.page.download = Some(self.driver.downloads.join(id));
        }
        Ok(())
    }
}
