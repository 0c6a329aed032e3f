//! `eval`.

use anyhow::{Context, Result};
use serde_json::Value;

use super::run::Run;
use super::script::Evaluated;
use crate::browser::chromium::{Call, cdp};
use crate::browser::driver::EVAL_SOURCE;
use crate::browser::machine::VerbEvent;

/// A script runs far slower while it is checked for side effects.
const HARMLESS_MS: u32 = 200;
/// Through how many timers and promises a call is traced back to the script.
const TRACED_STEPS: u32 = 16;
const AS_DATA: &str = include_str!("../page/value.js");

/// Gives the object's value as data, once any promise has settled.
fn data_of(object: &str) -> Call {
    call_on(object, format!("async function () {{ return ({AS_DATA})(await this) }}"))
}

/// The same, unless that would change anything, as a getter or a promise's callbacks could.
fn data_of_if_harmless(object: &str) -> Call {
    let body = format!("if (this.then) throw new EvalError(); return ({AS_DATA})(this)");
    let mut call = call_on(object, format!("function () {{ {body} }}"));
    call.params["throwOnSideEffect"] = true.into();
    call
}

fn call_on(object: &str, function: String) -> Call {
    cdp!(Runtime::CallFunctionOn {
        "functionDeclaration": function, "objectId": object, "awaitPromise": true, "returnByValue": true,
    })
}

fn evaluate(script: &str) -> Call {
    cdp!(Runtime::Evaluate {
        "expression": format!("{script}\n//# sourceURL={EVAL_SOURCE}"),
        // As in the console: `await` works at the top, and `let` may be repeated.
        "replMode": true,
        "awaitPromise": true,
        "userGesture": true,
    })
}

impl Run<'_> {
    pub fn eval(&mut self, script: &str) -> Result<()> {
        let session = self.session()?;
        // Tracing slows a page, which costs nothing where there is a gap to wait for anyway. It
        // lasts as long as the document, since the script's timers may.
        if self.has_gap() {
            self.send(&session, cdp!(Debugger::Enable {"maxScriptsCacheSize": 0}));
            self.send(&session, cdp!(Debugger::SetSkipAllPauses {"skip": true}));
            self.send(&session, cdp!(Debugger::SetAsyncCallStackDepth {"maxDepth": TRACED_STEPS}));
            self.tell(VerbEvent::TracesCalls);
        }
        if self.driver.options.is_for_agent() {
            self.tell(VerbEvent::DistrustsScript);
            self.caller.note(
                "after this script each request of the page takes a turn and its WebSockets are cut \
                 off, until `reload`; if it has popups, `open` a new tab",
            );
        }
        self.tell(VerbEvent::RunsScript);
        let done =
            self.try_call(&session, evaluate(script)).and_then(|it| self.keep_value(&session, it));
        self.tell(VerbEvent::ScriptReturned);
        if done.is_err() && (self.has_timed_out() || self.caller.is_cancelled()) {
            self.send(&session, cdp!(Runtime::TerminateExecution));
        }
        done.context("the script failed")
    }

    /// Runs a script if it only looks, and so needs no turn. Says whether it did.
    pub fn eval_if_harmless(&mut self, script: &str) -> Result<bool> {
        let (session, mut call) = (self.session()?, evaluate(script));
        call.params["throwOnSideEffect"] = true.into();
        call.params["timeout"] = HARMLESS_MS.into();
        let mut result: Option<Evaluated> = self.try_call(&session, call)?;
        let object = result.as_ref().and_then(Evaluated::returned_object);
        if let Some(object) = object.filter(|_| self.driver.options.is_for_agent()) {
            result = self.try_call(&session, data_of_if_harmless(object))?;
        }
        let Some(result) = result.filter(|result| !result.threw("EvalError")) else {
            return Ok(false);
        };
        // Reading the value runs its getters, and a call that one makes must take a turn.
        self.tell(VerbEvent::RunsScript);
        self.keep_value(&session, Some(result)).context("the script failed")?;
        Ok(true)
    }

    /// There is no result if the script has navigated away from it.
    fn keep_value(&mut self, session: &str, result: Option<Evaluated>) -> Result<()> {
        let mut remote = result.map(Evaluated::returned).transpose()?;
        // The console leaves a promise unawaited, and an object as a handle.
        if let Some(object) = remote.as_mut().and_then(|remote| remote.object_id.take()) {
            remote =
                self.try_call(session, data_of(&object))?.map(Evaluated::returned).transpose()?;
        }
        self.page.value =
            remote.and_then(|it| it.value.or(it.unserializable_value.map(Value::from)));
        Ok(())
    }
}
