# The examples, and the Vulkan bootstrap that they share with the driver tests.
