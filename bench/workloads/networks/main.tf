variable "route_tables" {
  type = map(object({
    gateway = string
    public  = bool
  }))
}

variable "networks" {
  type = map(object({
    cidr = string
    subnets = list(object({
      name        = string
      cidr        = string
      route_table = string
      ports       = list(number)
    }))
  }))

  validation {
    condition     = alltrue([for network in var.networks : can(cidrnetmask(network.cidr))])
    error_message = "A network's cidr must be an IPv4 block."
  }

  validation {
    condition = alltrue(flatten([
      for network in var.networks : [
        for subnet in network.subnets :
        cidrhost("${cidrhost(subnet.cidr, 0)}/${split("/", network.cidr)[1]}", 0) == cidrhost(network.cidr, 0)
      ]
    ]))
    error_message = "Every subnet must lie inside its network."
  }

  validation {
    condition = (
      length(distinct(flatten([for network in var.networks : network.subnets[*].cidr]))) ==
      length(flatten(values(var.networks)[*].subnets))
    )
    error_message = "No two subnets may have the same cidr."
  }

  validation {
    condition = alltrue([
      for subnet in flatten(values(var.networks)[*].subnets) :
      contains(keys(var.route_tables), subnet.route_table)
    ])
    error_message = "route_table must name an entry of var.route_tables."
  }

  validation {
    condition = alltrue([
      for port in flatten([for network in var.networks : network.subnets[*].ports]) :
      port >= 1 && port <= 65535
    ])
    error_message = "Ports must be between 1 and 65535."
  }
}
