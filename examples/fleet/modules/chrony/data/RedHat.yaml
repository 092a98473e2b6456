chrony::config: /etc/chrony.conf
chrony::service: chronyd
