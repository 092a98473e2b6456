chrony::config: /etc/chrony/chrony.conf
chrony::service: chrony
