//! Which certificates to believe.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::thread;

use anyhow::{Result, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{DigitallySignedStruct, Error, SignatureScheme};

use super::roots::{Roots, SYSTEM_BUNDLE, SYSTEM_STORE};
use crate::text::input;

#[derive(Clone, Debug)]
pub enum Trust {
    System,
    /// `--cacert`.
    Only(Arc<Roots>),
    /// `-k`.
    Anyone,
}

impl Trust {
    pub fn from_file(path: &Path) -> Result<Self> {
        let roots = Roots::from_pem(input::text(path)?.replace('\r', "\n").as_bytes());
        ensure!(!roots.is_empty(), "{} holds no certificate in PEM", path.display());
        Ok(Self::Only(Arc::new(roots)))
    }
}

#[derive(Debug)]
pub struct Verifier {
    trust: Trust,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(trust: Trust, algorithms: WebPkiSupportedAlgorithms) -> Self {
        if let Trust::System = trust {
            thread::spawn(|| LazyLock::force(&SYSTEM_BUNDLE));
        }
        Self { trust, algorithms }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let vouch = |roots: &Roots| roots.vouch_for(presented, intermediates, now, self.algorithms);
        match &self.trust {
            Trust::System => vouch(&SYSTEM_BUNDLE).or_else(|_| vouch(&SYSTEM_STORE))?,
            Trust::Only(roots) => vouch(roots)?,
            Trust::Anyone => return Ok(ServerCertVerified::assertion()),
        }
        verify_server_name(&ParsedCertificate::try_from(presented)?, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
